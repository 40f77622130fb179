// The map: its layers, and the view that it shows.

import { byId, fill, svg } from "./dom.js";
import { Frame, pair, roomFor } from "./frame.js";
import { drawGround } from "./ground.js";
import { drawTrails } from "./trails.js";

/** @import { Ground, Place, Race, View } from "./types.js" */

/**
 * The view about the same centre, this many times as wide and as high.
 * @param {View} view
 * @param {number} wider
 * @returns {View}
 */
export function widened([left, right, bottom, top], wider, higher = wider) {
  const [dx, dy] = [((wider - 1) * (right - left)) / 2, ((higher - 1) * (top - bottom)) / 2];
  return [left - dx, right + dx, bottom - dy, top + dy];
}

export class LossMap {
  element = byId("map", SVGSVGElement);
  frame = new Frame(this.element, [0, 1, 0, 1], 0);
  #ground = svg("g", { "aria-hidden": true });
  #trails = svg("g", { id: "trails" });
  #crosses = svg("g", { id: "minima" });
  #balls = svg("g", { "aria-hidden": true });
  #axes = svg("g", { "aria-hidden": true });
  #startLabel = svg(
    "text",
    { class: "remark halo", y: "-1.9em", "text-anchor": "middle" },
    "start (drag it)",
  );
  start = svg(
    "g",
    {
      id: "start-handle",
      class: "start",
      tabindex: 0,
      role: "button",
      "aria-label": "The start. Drag it, or use the arrow keys.",
    },
    svg("circle", { class: "grip", r: "1.7em" }),
    svg("circle", { class: "ring", r: "1em" }),
    this.#startLabel,
  );
  #inside = svg("svg", {}, this.#ground, this.#trails, this.#crosses, this.#balls, this.start);
  /** What each layer was last drawn from. @type {Map<Element, unknown[]>} */
  #drawnFrom = new Map();

  constructor() {
    this.element.append(this.#inside, this.#axes);
  }

  /** Makes the start a mere mark, for a page that cannot run from another. */
  fixStart() {
    for (const name of ["tabindex", "role", "aria-label"]) this.start.removeAttribute(name);
    this.#startLabel.replaceChildren("start");
  }

  /**
   * Fits the view to the element. Where little is lost by it, both axes get one scale, so angles are true.
   * @param {Race} race
   * @param {View} view
   * @param {Ground | null} ground
   */
  layOut({ survey, trails }, view, ground) {
    const fitted = (/** @type {number} */ margin) => {
      const frame = new Frame(this.element, view, margin);
      const stretch = (frame.width * (view[3] - view[2])) / (frame.height * (view[1] - view[0]));
      if (survey.names.length > 1 && stretch > 0.3 && stretch < 3) {
        frame.view = widened(view, Math.max(1, stretch), Math.max(1, 1 / stretch));
      }
      return frame;
    };
    // The margin depends on the labels, which depend on the fit.
    const frame = fitted(1.4 + roomFor(fitted(1.4 + roomFor([])).ticksUp()));
    this.frame = frame;
    const fit = [...frame.view, frame.left, frame.width, frame.height, frame.rem];
    this.#redraw(this.#axes, [...fit, ...survey.axes], () => {
      fill(this.#inside, frame.box());
      return [frame.axes(survey.axes)];
    });
    this.#redraw(this.#ground, [...fit, ground], () =>
      ground ? drawGround(ground, frame, survey.minimum) : [],
    );
    this.#drawCrosses([survey.minimum, ...trails.map(({ bottom }) => bottom), ...(ground?.minima ?? [])]);
    const [x, y] = frame.pixel(survey.place ?? [survey.start[0], frame.view[2]]);
    fill(this.start, { transform: `translate(${pair([x, y])})` });
    fill(this.#startLabel, { y: y > 3 * frame.rem ? "-1.7em" : "2.4em" });
  }

  /**
   * Leaves a layer alone unless its sources have changed, as the browser would paint the contours again.
   * @param {Element} layer
   * @param {unknown[]} sources
   * @param {() => Element[]} draw
   */
  #redraw(layer, sources, draw) {
    if (sources.every((source, i) => source === this.#drawnFrom.get(layer)?.[i])) return;
    layer.replaceChildren(...draw());
    this.#drawnFrom.set(layer, sources);
  }

  /** @param {(Place | null)[]} minima */
  #drawCrosses(minima) {
    const pixels = minima.flatMap((place) => (place ? [this.frame.pixel(place)] : []));
    const spots = new Set(pixels.filter((pixel) => this.frame.holds(pixel)).map(pair));
    const arm = 0.42 * this.frame.rem;
    const d = [...spots]
      .map((spot) => `M${spot}m${-arm} ${-arm}l${2 * arm} ${2 * arm}m0 ${-2 * arm}l${-2 * arm} ${2 * arm}`)
      .join("");
    this.#redraw(this.#crosses, [d], () =>
      ["outline", "cross"].map((kind) => svg("path", { class: kind, d })),
    );
  }

  /**
   * @param {Race} race
   * @param {number} position
   */
  showAt({ scene, trails }, position) {
    const { lines, balls } = drawTrails(trails, scene.chosen, this.frame, position);
    this.#trails.replaceChildren(...lines);
    this.#balls.replaceChildren(...balls);
  }
}
