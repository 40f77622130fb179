// The list of runs, and the settings, slider and diagnosis of the chosen one.

import { byId, fill, html, onNumber, setNumber, setText } from "./dom.js";
import { colourOf, figure, letterOf, nameOf, statusOf } from "./wording.js";

/** @import { Opening, Race, Settings } from "./types.js" */

/**
 * @typedef {object} RaceListener
 * @property {(run: number) => void} onChoose
 * @property {(changes: Partial<Settings>) => void} onSettings Of the chosen run.
 * @property {(method: string) => void} onMethod
 * @property {() => void} onAdd
 * @property {() => void} onRemove
 */

export class RacePanel {
  #list = byId("runs", HTMLElement);
  #method = byId("method", HTMLSelectElement);
  #slider = byId("rate", HTMLInputElement);
  #add = byId("add-run", HTMLButtonElement);
  #remove = byId("remove-run", HTMLButtonElement);
  #fields = {
    rate: byId("rate-number", HTMLInputElement),
    momentum: byId("momentum", HTMLInputElement),
    weight_decay: byId("weight-decay", HTMLInputElement),
    schedule: byId("schedule", HTMLSelectElement),
  };

  /**
   * @param {Opening} opening
   * @param {RaceListener} listener
   */
  constructor(opening, listener) {
    this.opening = opening;
    this.listener = listener;
    const { rate, momentum, weight_decay, schedule } = this.#fields;
    this.#method.append(
      ...opening.methods.map(({ name, summary }) => html("option", { title: summary }, name)),
    );
    schedule.append(...opening.schedules.map((name) => html("option", {}, name)));
    this.#method.addEventListener("change", () => listener.onMethod(this.#method.value));
    this.#slider.addEventListener("input", () =>
      listener.onSettings({ rate: Number(this.#slider.valueAsNumber.toPrecision(12)) }),
    );
    schedule.addEventListener("change", () => listener.onSettings({ schedule: schedule.value }));
    onNumber(rate, (value) => value !== 0 && listener.onSettings({ rate: value }));
    onNumber(momentum, (value) => listener.onSettings({ momentum: value }));
    onNumber(weight_decay, (value) => listener.onSettings({ weight_decay: value ?? 0 }));
    this.#add.addEventListener("click", listener.onAdd);
    this.#remove.addEventListener("click", listener.onRemove);
  }

  /**
   * @param {Race} race
   * @param {boolean} current False while a later change waits for its answer; the slider is then ahead.
   */
  layOut(race, current) {
    const { runs, chosen } = race.scene;
    // The buttons are kept, and with them the keyboard's focus.
    while (this.#list.children.length > runs.length) this.#list.lastElementChild?.remove();
    while (this.#list.children.length < runs.length)
      this.#list.append(this.#button(this.#list.children.length));
    runs.forEach((run, i) => setText(this.#list.children[i].children[1], nameOf(run, runs)));
    this.#add.disabled = runs.length >= this.opening.most_runs;
    this.#remove.disabled = runs.length === 1;
    fill(byId("tuning", HTMLElement), { style: colourOf(chosen) });
    setText(byId("badge", HTMLElement), letterOf(chosen));
    if (current) this.#showSettings(race);
  }

  /**
   * @param {Race} race
   * @param {number} step
   * @param {boolean} asking
   */
  showAt({ scene, trails }, step, asking) {
    trails.forEach((trail, run) => {
      const button = fill(this.#list.children[run], { "aria-pressed": run === scene.chosen && !asking });
      setText(button.children[2], asking ? "Pick this one" : statusOf(trail, step));
    });
    const invitation =
      "All four start at the same place, and step downhill by their rate times the slope. " +
      "Pick the one that you think will get to the cross first, or just press Play.";
    setText(byId("diagnosis", HTMLElement), asking ? invitation : trails[scene.chosen].message);
  }

  /** @param {number} run */
  #button(run) {
    const button = html(
      "button",
      { style: colourOf(run) },
      html("span", { class: "badge" }, letterOf(run)),
      html("b"),
      html("small"),
    );
    button.addEventListener("click", () => this.listener.onChoose(run));
    return button;
  }

  /** @param {Race} race */
  #showSettings({ scene, dial }) {
    const run = scene.runs[scene.chosen];
    const takes = this.opening.methods.find(({ name }) => name === run.method)?.takes ?? [];
    for (const [key, field] of Object.entries(this.#fields))
      (field.closest("label") ?? field).hidden = !takes.includes(key);
    this.#method.value = run.method;
    this.#fields.schedule.value = run.schedule;
    setNumber(this.#fields.rate, run.rate);
    setNumber(this.#fields.momentum, run.momentum);
    setNumber(this.#fields.weight_decay, run.weight_decay || null);

    byId("dial", HTMLElement).hidden = !takes.includes("rate");
    const percent = (/** @type {number} */ rate) =>
      `${(100 * Math.max(0, rate - dial.step)) / (dial.most - dial.step)}%`;
    fill(this.#slider, {
      min: dial.step,
      max: dial.most,
      step: dial.step,
      style: `--limit: ${percent(dial.limit ?? dial.most)}`,
    });
    this.#slider.value = String(run.rate ?? dial.best ?? dial.step);
    // In a narrow valley the two differ only in their later digits.
    const digits = [3, 4, 5, 6].find((count) => figure(dial.best, count) !== figure(dial.limit, count)) ?? 3;
    const marks = /** @type {const} */ (["best", "limit"]).flatMap((kind) => {
      const rate = dial[kind];
      if (rate === null || rate > dial.most) return [];
      const side = rate < 0.3 * dial.most ? " low" : "";
      return [
        html(
          "span",
          { class: kind + side, style: `left: ${percent(rate)}` },
          `${kind} ${figure(rate, digits)}`,
        ),
      ];
    });
    byId("dial-marks", HTMLElement).replaceChildren(...marks);
  }
}
