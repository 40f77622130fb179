// The two charts beside the map: the loss at each step, and each direction's factor against the rate.

import { byId, setText, svg } from "./dom.js";
import { Frame, lineThrough, pair, roomFor, roundStep, ticksOf, upTo } from "./frame.js";
import { ball } from "./trails.js";
import { colourOf, figure } from "./wording.js";

/** @import { Place, Race, Trail, View } from "./types.js" */

/**
 * Heights are decades unless a loss is negative. They do not stretch to follow a run that flies off.
 * @param {Trail[]} trails
 */
function lossScale(trails) {
  const losses = trails.flatMap((trail) => trail.losses.filter((loss) => loss !== null));
  const start = trails[0].losses[0] ?? 1;
  if (start <= 0 || losses.some((loss) => loss < 0)) {
    const falling = trails.filter(({ outcome }) => outcome !== "diverged");
    const bounded = falling.filter(({ outcome }) => outcome !== "unbounded");
    const kept = (bounded.length > 0 ? bounded : falling).flatMap((trail) => trail.losses);
    const low = Math.min(start, ...kept.filter((loss) => loss !== null));
    const fall = start - low || Math.abs(start) || 1;
    return { logarithmic: false, low: low - fall / 10, high: start + fall / 2 };
  }
  const decades = [start, ...losses].filter((loss) => loss > 0).map(Math.log10);
  const low = Math.max(Math.min(...decades), Math.log10(start) - 14);
  const high = Math.min(
    Math.max(...decades),
    Math.log10(start) + Math.max(0.5, (Math.log10(start) - low) / 3),
  );
  const room = (high - low) / 12 || 0.5;
  return { logarithmic: true, low: low - room, high: high + room };
}

/**
 * @param {number} low
 * @param {number} high
 */
function decadeTicks(low, high) {
  if (high - low >= 2) {
    return ticksOf(low, high, Math.ceil((high - low) / 5)).map(({ value }) => ({
      value,
      label: figure(10 ** value),
    }));
  }
  const ticks = ticksOf(10 ** low, 10 ** high, roundStep((10 ** high - 10 ** low) / 5));
  const multiples = [0, 1, 2].flatMap((k) =>
    [1, 2, 5].map((multiple) => multiple * 10 ** (Math.floor(low) + k)),
  );
  const chosen = high - low < 0.8 ? ticks : multiples.map((value) => ({ value, label: figure(value) }));
  return chosen
    .map(({ value, label }) => ({ value: Math.log10(value), label }))
    .filter(({ value }) => value >= low && value <= high);
}

export class LossChart {
  element = byId("loss-chart", SVGSVGElement);
  #inside = svg("svg");
  #radius = 0;
  #height = 0;
  /** @type {(Place | null)[][]} */
  #lines = [];

  /** @param {Race} race */
  layOut({ scene, trails }) {
    const { logarithmic, low, high } = lossScale(trails);
    const up = logarithmic ? decadeTicks(low, high) : ticksOf(low, high, roundStep((high - low) / 5));
    const frame = new Frame(this.element, [0, 1.07 * scene.steps, low, high], roomFor(up));
    // A loss too small to show, such as zero, lies on the floor.
    const heightOf = (/** @type {number} */ loss) => (logarithmic ? Math.max(low, Math.log10(loss)) : loss);
    this.#lines = trails.map(({ losses }) =>
      losses.map((loss, k) => (loss === null ? null : frame.pixel([k, heightOf(loss)]))),
    );
    this.#inside = svg("svg", frame.box());
    this.#radius = 0.6 * frame.rem;
    this.#height = frame.height;
    this.element.replaceChildren(frame.axes(["step", ""], frame.ticksAcross(1), up), this.#inside);
  }

  /**
   * @param {Race} race
   * @param {number} position
   */
  showAt({ scene }, position) {
    const lines = this.#lines.map((line) => upTo(line, position));
    const curves = lines.map((line, run) =>
      svg(
        "g",
        { class: run === scene.chosen ? "chosen" : "", style: colourOf(run) },
        svg("path", { class: "trail", d: lineThrough(line) }),
      ),
    );
    const floor = this.#height - this.#radius;
    const balls = lines.flatMap((line, run) => {
      const end = line.findLast((pixel) => pixel !== null && pixel[1] >= 0);
      if (!end || position === 0) return [];
      return [ball(run, [end[0], Math.min(Math.max(end[1], this.#radius), floor)], this.#radius)];
    });
    this.#inside.replaceChildren(...curves, ...balls);
  }
}

/** @param {Race} race */
export function drawFactorChart({ scene, dial }) {
  const element = byId("factor-chart", SVGSVGElement);
  setText(byId("factor-note", HTMLElement), dial.note);
  const up = ticksOf(0, 1.5, 0.5);
  const frame = new Frame(element, /** @type {View} */ ([0, dial.most, 0, 1.5]), roomFor(up));
  const inside = svg("svg", frame.box());
  element.replaceChildren(frame.axes(["rate", ""], frame.ticksAcross(), up), inside);
  if (dial.factors.length === 0) {
    inside.append(svg("text", { x: "50%", y: "50%", "text-anchor": "middle" }, "no fixed factors"));
    return;
  }

  const pixelsOf = (/** @type {number[]} */ sizes) =>
    sizes.map((size, i) => frame.pixel([dial.rates[i], size]));
  const worst = pixelsOf(dial.worst);
  inside.append(
    svg("rect", { class: "growth", width: frame.width, height: frame.pixel([0, 1])[1] }),
    svg("text", { class: "warning", x: 6, y: 1.1 * frame.rem }, "grows"),
    ...dial.factors.map(({ sizes }) => svg("path", { class: "factor", d: lineThrough(pixelsOf(sizes)) })),
    svg("path", { class: "worst", d: lineThrough(worst) }),
  );
  if (dial.best !== null) {
    const [x] = frame.pixel([dial.best, 0]);
    inside.append(
      svg("path", { class: "sight", d: `M${pair([x, 1.5 * frame.rem])}V${frame.height}` }),
      svg(
        "text",
        { class: "remark", x, y: 1.1 * frame.rem, "text-anchor": "middle" },
        x > 5 * frame.rem ? "best" : "",
      ),
    );
  }
  for (const [i, { name, sizes }] of dial.factors.entries()) {
    // The gentlest is named at the right end of its line, and the stiffest under its first stretch.
    const pixels = pixelsOf(sizes);
    const [x, y] =
      pixels[i === 0 && dial.factors.length > 1 ? pixels.length - 1 : Math.floor(pixels.length / 4)];
    const place = {
      x: Math.max(x - 4, 0.6 * frame.rem * name.length),
      y: Math.min(y + 1.3 * frame.rem, frame.height - 5),
    };
    inside.append(svg("text", { class: "halo", ...place, "text-anchor": "end" }, name));
  }
  const { method, momentum } = scene.runs[scene.chosen];
  for (const [run, settings] of scene.runs.entries()) {
    if (settings.method !== method || settings.momentum !== momentum || settings.rate === null) continue;
    const next = dial.rates.findIndex((rate) => rate >= (settings.rate ?? 0));
    if (next < 1) continue;
    const share = (settings.rate - dial.rates[next - 1]) / (dial.rates[next] - dial.rates[next - 1]);
    const [x, y] = upTo(worst, next - 1 + share).at(-1) ?? worst[next];
    const radius = 0.6 * frame.rem;
    inside.append(ball(run, [x, Math.min(Math.max(y, radius), frame.height - radius)], radius));
  }
}
