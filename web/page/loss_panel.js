// What is explored: the presets, the formula, the start, the slice and the stopping rules.

import { byId, fill, html, onNumber, setNumber, setText } from "./dom.js";

/** @import { Refusal } from "./source.js" */
/** @import { Opening, Race, Scene } from "./types.js" */

/**
 * @typedef {object} LossListener
 * @property {(scene: Scene) => void} onPreset
 * @property {(formula: string) => void} onFormula
 * @property {(name: string, value: number) => void} onStart
 * @property {(changes: Partial<Scene>) => void} onChange
 */

// No parameter has an empty name, so it stands for the directions of curvature.
const directions = "";
const typingPause = 250;

export class LossPanel {
  #formula = byId("formula", HTMLTextAreaElement);
  #across = byId("across", HTMLSelectElement);
  #up = byId("up", HTMLSelectElement);
  #start = byId("start", HTMLElement);
  #numbers = /** @type {const} */ ([
    ["steps", byId("steps", HTMLInputElement)],
    ["within", byId("within", HTMLInputElement)],
    ["gradient_tolerance", byId("gradient-tolerance", HTMLInputElement)],
    ["loss_tolerance", byId("loss-tolerance", HTMLInputElement)],
  ]);
  /** The names that the fields were built for. */
  #built = "";
  #typing = 0;

  /**
   * @param {Opening} opening
   * @param {LossListener} listener
   */
  constructor(opening, listener) {
    this.opening = opening;
    this.listener = listener;
    for (const { name, scene } of opening.recording ? [] : opening.presets) {
      const button = html("button", {}, name);
      button.addEventListener("click", () => listener.onPreset(scene));
      byId("presets", HTMLElement).append(button);
    }
    this.#formula.readOnly = opening.recording !== null;
    this.#formula.addEventListener("input", () => this.#submitAfter(typingPause));
    this.#formula.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.isComposing || this.#formula.readOnly) return;
      event.preventDefault();
      this.#submitAfter(0);
    });
    for (const select of [this.#across, this.#up])
      select.addEventListener("change", () => this.#slice(select));
    for (const [key, field] of this.#numbers) onNumber(field, (value) => listener.onChange({ [key]: value }));
    fill(byId("steps", HTMLInputElement), { max: opening.most_steps });
  }

  /** @param {string} formula */
  showFormula(formula) {
    clearTimeout(this.#typing);
    this.#formula.value = formula || this.opening.title;
    this.showProblem(null);
  }

  /** Marks the place of a mistake under the text itself. @param {Refusal | null} problem */
  showProblem(problem) {
    const characters = [...this.#formula.value, " "];
    const first = problem?.position ? Math.min(problem.position, characters.length) - 1 : characters.length;
    const end = first + Math.max(1, problem?.length ?? 0);
    const mark = first < characters.length ? [html("mark", {}, characters.slice(first, end).join(""))] : [];
    byId("formula-marks", HTMLElement).replaceChildren(
      characters.slice(0, first).join(""),
      ...mark,
      characters.slice(end).join(""),
    );
    fill(this.#formula, { "aria-invalid": mark.length > 0 });
    setText(byId("problem", HTMLElement), problem?.message ?? "");
  }

  /** @param {Race} race */
  layOut({ scene, survey }) {
    [...byId("presets", HTMLElement).children].forEach((button, i) => {
      fill(button, { "aria-pressed": this.opening.presets[i].scene.formula === scene.formula });
    });
    if (this.#built !== JSON.stringify(survey.names)) this.#build(survey.names);
    this.#start.querySelectorAll("input").forEach((field, i) => setNumber(field, survey.start[i]));
    this.#across.value = survey.slice[0];
    this.#up.value = survey.slice[1] ?? directions;
    for (const [key, field] of this.#numbers) setNumber(field, scene[key] ?? survey.within);
    setText(byId("ground-note", HTMLElement), survey.note);
  }

  /** @param {number} delay */
  #submitAfter(delay) {
    this.showProblem(null);
    clearTimeout(this.#typing);
    const formula = this.#formula.value;
    if (formula.trim() === "") return;
    this.#typing = setTimeout(
      () => this.listener.onFormula(formula === this.opening.title ? "" : formula),
      delay,
    );
  }

  /** @param {string[]} names */
  #build(names) {
    this.#built = JSON.stringify(names);
    this.#start.replaceChildren(
      ...names.map((name) => {
        const field = html("input", { type: "number", step: "any", required: true });
        field.disabled = this.opening.recording !== null;
        onNumber(field, (value) => value !== null && this.listener.onStart(name, value));
        return html("label", {}, `${name} `, field);
      }),
    );
    byId("slice", HTMLElement).hidden = names.length < 2;
    const options = (/** @type {string} */ direction) => [
      ...names.map((name) => html("option", { value: name }, name)),
      html("option", { value: directions }, `the ${direction} direction`),
    ];
    this.#across.replaceChildren(...options("gentlest"));
    this.#up.replaceChildren(...options("stiffest"));
  }

  /** The other axis gives way to the one that was changed. @param {HTMLSelectElement} changed */
  #slice(changed) {
    const other = changed === this.#across ? this.#up : this.#across;
    if (other.value === changed.value || other.value === directions)
      other.selectedIndex = changed.selectedIndex === 0 ? 1 : 0;
    const slice = changed.value === directions ? [directions] : [this.#across.value, this.#up.value];
    this.listener.onChange({ slice, view: null });
  }
}
