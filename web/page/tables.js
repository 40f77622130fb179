// The tables of the chosen run: every step, and where each stopping rule would fire.

import { byId, fill, html, setText } from "./dom.js";
import { colourOf, figure, letterOf } from "./wording.js";

/** @import { Race } from "./types.js" */

// A long run lists only this many steps, around the current one, so that the slider stays quick.
const pageLength = 60;

export class StepTable {
  #table = byId("step-table", HTMLTableElement);
  #scroller = byId("step-scroller", HTMLElement);
  /** The first step that is listed, or -1 if the rows are out of date. */
  #first = -1;
  #inSight = false;
  #timer = 0;

  /** @param {(step: number) => void} onStep */
  constructor(onStep) {
    this.#table.addEventListener("click", ({ target }) => {
      const step = target instanceof Element ? target.closest("tr")?.dataset.step : undefined;
      if (step !== undefined) onStep(Number(step));
    });
    new IntersectionObserver((changes) => {
      this.#inSight = changes[changes.length - 1].isIntersecting;
    }).observe(this.#scroller);
  }

  /** @param {Race} race */
  layOut({ scene, trails }) {
    this.#first = -1;
    fill(this.#table, { style: colourOf(scene.chosen) });
    for (const element of document.querySelectorAll(".letter")) setText(element, letterOf(scene.chosen));
    const { stops, distances } = trails[scene.chosen];
    const { rows } = byId("rules", HTMLTableElement).tBodies[0];
    [stops.gradient, stops.loss_change, stops.arrival, distances.length - 1].forEach((step, i) => {
      setText(rows[i].cells[2], step === null ? "not yet" : String(step));
      setText(rows[i].cells[3], figure(step === null ? null : distances[step]));
    });
  }

  /**
   * The rows take a third of the time of a redraw, so out of sight they wait for a pause.
   * @param {Race} race
   * @param {number} step
   */
  showAt(race, step) {
    clearTimeout(this.#timer);
    if (this.#inSight) this.#show(race, step);
    else this.#timer = setTimeout(() => this.#show(race, step), 200);
  }

  /**
   * @param {Race} race
   * @param {number} step
   */
  #show(race, step) {
    const count = race.trails[race.scene.chosen].losses.length;
    const current = Math.min(step, count - 1);
    const first = Math.max(
      0,
      Math.min((Math.floor(current / (pageLength / 3)) - 1) * (pageLength / 3), count - pageLength),
    );
    if (first !== this.#first) this.#list(race, first, Math.min(count, first + pageLength));
    const row = this.#table.tBodies[0].rows.item(current - first);
    if (!row || row.hasAttribute("aria-current")) return;
    this.#table.querySelector("[aria-current]")?.removeAttribute("aria-current");
    fill(row, { "aria-current": "step" });
    this.#scroller.scrollTop = row.offsetTop - this.#scroller.clientHeight / 2;
  }

  /**
   * @param {Race} race
   * @param {number} first
   * @param {number} end
   */
  #list({ scene, survey, trails }, first, end) {
    const { points, gradients, losses } = trails[scene.chosen];
    const headings = ["step", "loss", ...survey.columns, ...survey.columns.map((name) => `∂/∂${name}`)];
    const rows = losses.slice(first, end).map((loss, i) => {
      const step = first + i;
      const figures = [
        figure(loss, 5),
        ...[...points[step], ...gradients[step]].map((value) => figure(value, 4)),
      ];
      return html(
        "tr",
        { "data-step": step },
        html("th", { scope: "row" }, String(step)),
        ...figures.map((text) => html("td", {}, text)),
      );
    });
    this.#table.replaceChildren(
      html("thead", {}, html("tr", {}, ...headings.map((text) => html("th", { scope: "col" }, text)))),
      html("tbody", {}, ...rows),
    );
    this.#first = first;
  }
}
