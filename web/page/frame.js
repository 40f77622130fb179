// A pair of labelled axes in an SVG element, and the way from their values to pixels.

import { rem, svg } from "./dom.js";
import { figure } from "./wording.js";

/** @import { Place, View } from "./types.js" */
/** @typedef {{value: number, label: string}} Tick */

/** The smallest of 1, 2 or 5 times a power of ten that is at least `least`. @param {number} least */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((multiple) => multiple * power >= least) ?? 10);
}

/**
 * @param {number} low
 * @param {number} high
 * @param {number} step
 * @returns {Tick[]}
 */
export function ticksOf(low, high, step) {
  const first = Math.ceil(low / step - 1e-9);
  const length = Math.min(50, Math.floor(high / step + 1e-9) - first + 1);
  const digits = Math.min(16, String(Math.abs(first) + length).length + 1);
  return Array.from({ length }, (_, i) => ({
    value: (first + i) * step,
    label: figure((first + i) * step, digits),
  }));
}

export class Frame {
  /**
   * @param {SVGSVGElement} element
   * @param {View} view
   * @param {number} leftRems The room for the labels of the upright axis.
   */
  constructor(element, view, leftRems) {
    this.rem = rem();
    this.view = view;
    this.left = Math.round(leftRems * this.rem);
    this.top = 6;
    this.width = Math.max(1, element.clientWidth - this.left - 6);
    this.height = Math.max(1, element.clientHeight - this.top - Math.round(2.7 * this.rem));
  }

  /**
   * In pixels from the top left corner of the frame.
   * @param {Place} place
   * @returns {Place}
   */
  pixel([x, y]) {
    const [left, right, bottom, top] = this.view;
    return [((x - left) / (right - left)) * this.width, ((top - y) / (top - bottom)) * this.height];
  }

  /**
   * @param {Place} pixel
   * @returns {Place}
   */
  place([x, y]) {
    const [left, right, bottom, top] = this.view;
    return [left + (x / this.width) * (right - left), top - (y / this.height) * (top - bottom)];
  }

  /** @param {Place} pixel */
  holds([x, y], margin = 0) {
    return x >= margin && x <= this.width - margin && y >= margin && y <= this.height - margin;
  }

  ticksAcross(leastStep = 0) {
    const [left, right] = this.view;
    const every = (/** @type {number} */ rems) =>
      ticksOf(left, right, Math.max(leastStep, roundStep(((right - left) * rems * this.rem) / this.width)));
    return every(Math.max(3, 0.65 * Math.max(...every(3).map(({ label }) => label.length))));
  }

  ticksUp() {
    const [, , bottom, top] = this.view;
    return ticksOf(
      bottom,
      top,
      roundStep(((top - bottom) * Math.min(3 * this.rem, this.height / 5)) / this.height),
    );
  }

  /** Where the contents of the frame go; they are clipped to it. */
  box() {
    return { x: this.left, y: this.top, width: this.width, height: this.height };
  }

  /**
   * @param {[string, string]} labels
   * @param {Tick[]} across
   * @param {Tick[]} up
   */
  axes(labels, across = this.ticksAcross(), up = this.ticksUp()) {
    const { width, height, rem } = this;
    const centred = { "text-anchor": "middle" };
    const group = svg("g", { transform: `translate(${this.left} ${this.top})` });
    for (const { value, label } of across) {
      const [x] = this.pixel([value, 0]);
      const anchor = x + 0.25 * rem * label.length > width + 6 ? { "text-anchor": "end", dx: 5 } : centred;
      group.append(
        svg("path", { class: "tick", d: `M${x} ${height}v4` }),
        svg("text", { x, y: height + 1.2 * rem, ...anchor }, label),
      );
    }
    for (const { value, label } of up) {
      const [, y] = this.pixel([0, value]);
      group.append(
        svg("path", { class: "grid", d: `M0 ${y}H${width}` }),
        svg("path", { class: "tick", d: `M0 ${y}h-4` }),
        svg("text", { x: -7, y, dy: "0.35em", "text-anchor": "end" }, label),
      );
    }
    const turned = `translate(${rem - this.left} ${height / 2}) rotate(-90)`;
    group.append(
      svg("rect", { class: "edge", width, height }),
      svg("text", { class: "axis-label", x: width / 2, y: height + 2.4 * rem, ...centred }, labels[0]),
      svg("text", { class: "axis-label", transform: turned, ...centred }, labels[1]),
    );
    return group;
  }
}

/** The room, in rems, that these labels need beside an upright axis. @param {Tick[]} ticks */
export function roomFor(ticks) {
  return 0.8 + 0.52 * Math.max(2, ...ticks.map(({ label }) => label.length));
}

/** @param {Place} pixel */
export const pair = ([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`;

// Browsers misdraw huge coordinates, so lines end at this distance, well outside any frame.
const farAway = 1e5;

/**
 * @param {Place} pixel
 * @param {Place} toward
 * @returns {Place}
 */
function pulledIn(pixel, toward) {
  const reach = Math.hypot(pixel[0] - toward[0], pixel[1] - toward[1]);
  return reach <= 2 * farAway ? pixel : between(toward, pixel, (2 * farAway) / reach);
}

/**
 * @param {Place} from
 * @param {Place} to
 * @param {number} share
 * @returns {Place}
 */
export function between(from, to, share) {
  return [from[0] + share * (to[0] - from[0]), from[1] + share * (to[1] - from[1])];
}

/** The path data of a line, with a gap at each null. @param {(Place | null)[]} pixels */
export function lineThrough(pixels) {
  const near = (/** @type {Place} */ pixel) => Math.hypot(...pixel) < farAway;
  let path = "";
  let penDown = false;
  pixels.forEach((to, i) => {
    const from = pixels[i - 1];
    if (!from || !to || !(near(from) || near(to)) || ![...from, ...to].every(Number.isFinite)) {
      penDown = false;
      return;
    }
    path += `${penDown ? "" : `M${pair(pulledIn(from, to))}`}L${pair(pulledIn(to, from))}`;
    penDown = near(to);
  });
  return path;
}

/**
 * The part of a line up to a position that may lie between two of its points.
 * @param {(Place | null)[]} pixels
 * @param {number} position
 */
export function upTo(pixels, position) {
  const whole = Math.floor(position);
  const [from, to] = pixels.slice(whole, whole + 2);
  const part = pixels.slice(0, whole + 1);
  return from && to && position > whole ? [...part, between(from, to, position - whole)] : part;
}
