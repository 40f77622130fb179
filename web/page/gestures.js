// Mouse, touch and keys on the map: pan, zoom, and move the start.

import { byId } from "./dom.js";
import { between, roundStep } from "./frame.js";

/** @import { LossMap } from "./map.js" */
/** @import { Place, View } from "./types.js" */

/** @type {Partial<Record<string, Place>>} */
const arrows = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const zoomStep = 1.4;

/**
 * @typedef {object} MapListener
 * @property {(view: View | null) => void} onView Null asks for the first view.
 * @property {(place: Place) => void} onStart
 * @property {() => Place | null} startPlace
 */

export class Gestures {
  /** @type {Map<number, Place>} */
  #pointers = new Map();
  /** From the pointer to the start, while it is held. @type {Place | null} */
  #grip = null;

  /**
   * @param {LossMap} map
   * @param {MapListener} listener
   */
  constructor(map, listener) {
    this.map = map;
    this.listener = listener;
    const { element } = map;
    element.addEventListener("pointerdown", (event) => this.#press(event));
    element.addEventListener("pointermove", (event) => this.#move(event));
    element.addEventListener("lostpointercapture", (event) => this.#pointers.delete(event.pointerId));
    element.addEventListener("keydown", (event) => this.#key(event));
    element.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    // One finger moving up or down scrolls the page, unless it holds the start.
    element.addEventListener(
      "touchmove",
      (event) => {
        if (event.cancelable && (this.#grip || event.touches.length > 1)) event.preventDefault();
      },
      { passive: false },
    );
    byId("zoom-in", HTMLElement).addEventListener("click", () => this.#zoom(zoomStep));
    byId("zoom-out", HTMLElement).addEventListener("click", () => this.#zoom(1 / zoomStep));
    byId("zoom-reset", HTMLElement).addEventListener("click", () => listener.onView(null));
  }

  /**
   * @param {MouseEvent} event
   * @returns {Place}
   */
  #pixelOf(event) {
    const box = this.map.element.getBoundingClientRect();
    return [event.clientX - box.left - this.map.frame.left, event.clientY - box.top - this.map.frame.top];
  }

  /** @param {EventTarget | null} target The pixel of the start, if that is the target. */
  #startAt(target) {
    const place = this.listener.startPlace();
    return place && target instanceof Node && this.map.start.contains(target)
      ? this.map.frame.pixel(place)
      : null;
  }

  /** @param {PointerEvent} event */
  #press(event) {
    if (event.button !== 0) return;
    const pixel = this.#pixelOf(event);
    const start = this.#pointers.size === 0 ? this.#startAt(event.target) : null;
    this.#grip = start && [start[0] - pixel[0], start[1] - pixel[1]];
    this.#pointers.set(event.pointerId, pixel);
    this.map.element.setPointerCapture(event.pointerId);
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const from = this.#pointers.get(event.pointerId);
    if (!from) return;
    const to = this.#pixelOf(event);
    const other = [...this.#pointers].find(([id]) => id !== event.pointerId)?.[1];
    this.#pointers.set(event.pointerId, to);
    if (this.#grip) {
      this.#dropStart([to[0] + this.#grip[0], to[1] + this.#grip[1]]);
    } else if (other) {
      const span = (/** @type {Place} */ [x, y]) => Math.hypot(x - other[0], y - other[1]);
      this.#carry(between(from, other, 0.5), between(to, other, 0.5), span(to) / span(from));
    } else {
      this.#carry(from, to, 1);
    }
  }

  /** The wheel scrolls the page until the map has been clicked. @param {WheelEvent} event */
  #wheel(event) {
    if (!event.ctrlKey && !this.map.element.contains(document.activeElement)) return;
    event.preventDefault();
    const pixel = this.#pixelOf(event);
    this.#carry(pixel, pixel, Math.exp(-Math.max(-40, Math.min(40, event.deltaY)) / 200));
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const arrow = arrows[event.key];
    const start = this.#startAt(event.target);
    if (arrow && start) this.#dropStart([start[0] + 10 * arrow[0], start[1] + 10 * arrow[1]]);
    else if (arrow) this.#carry([40 * arrow[0], 40 * arrow[1]], [0, 0], 1);
    else if (event.key === "+" || event.key === "=") this.#zoom(zoomStep);
    else if (event.key === "-") this.#zoom(1 / zoomStep);
    else if (event.key === "0") this.listener.onView(null);
    else return;
    event.preventDefault();
  }

  /** Puts the start on the roundest numbers near a pixel. @param {Place} pixel */
  #dropStart([x, y]) {
    const { frame } = this.map;
    const [left, right, bottom, top] = frame.view;
    const place = frame.place([
      Math.min(Math.max(x, 0), frame.width),
      Math.min(Math.max(y, 0), frame.height),
    ]);
    const steps = [roundStep((right - left) / frame.width), roundStep((top - bottom) / frame.height)];
    const snapped = (/** @type {number} */ i) =>
      Number((Math.round(place[i] / steps[i]) * steps[i]).toPrecision(14));
    this.listener.onStart([snapped(0), snapped(1)]);
  }

  /** @param {number} factor */
  #zoom(factor) {
    const centre = /** @type {Place} */ ([this.map.frame.width / 2, this.map.frame.height / 2]);
    this.#carry(centre, centre, factor);
  }

  /**
   * Moves the ground at one pixel to another, and enlarges it about that one.
   * @param {Place} from
   * @param {Place} to
   * @param {number} factor
   */
  #carry(from, to, factor) {
    const { frame } = this.map;
    const corner = (/** @type {number} */ x, /** @type {number} */ y) =>
      frame.place([from[0] + (x - to[0]) / factor, from[1] + (y - to[1]) / factor]);
    const [[left, top], [right, bottom]] = [corner(0, 0), corner(frame.width, frame.height)];
    const drawable = (/** @type {number} */ low, /** @type {number} */ high) =>
      high - low > 1e-9 * Math.abs(low) && high - low > 1e-100 && high - low < 1e100;
    if (drawable(left, right) && drawable(bottom, top)) this.listener.onView([left, right, bottom, top]);
  }
}
