// Draws the loss under the trails: shaded contours, or the hillside of a loss of one parameter.

import { svg } from "./dom.js";
import { between, lineThrough, pair } from "./frame.js";
import { figure } from "./wording.js";

/** @import { Frame } from "./frame.js" */
/** @import { Ground, Place } from "./types.js" */

/**
 * Where the way from `from` to `to` first crosses a ring, and the ring's slant there in degrees.
 * @param {Place[][]} rings
 * @param {Place} from
 * @param {Place} to
 */
function firstCrossing(rings, from, to) {
  const [dx, dy] = [to[0] - from[0], to[1] - from[1]];
  const side = (/** @type {Place} */ [x, y]) => (x - from[0]) * dy - (y - from[1]) * dx;
  const crossings = rings.flatMap((ring) =>
    ring.flatMap((one, i) => {
      const next = ring[(i + 1) % ring.length];
      if (side(one) > 0 === side(next) > 0) return [];
      const at = between(one, next, side(one) / (side(one) - side(next)));
      const along = (at[0] - from[0]) * dx + (at[1] - from[1]) * dy;
      const slant = (Math.atan((next[1] - one[1]) / (next[0] - one[0])) * 180) / Math.PI;
      return along > 0 ? [{ at, along, slant }] : [];
    }),
  );
  return crossings.sort((one, other) => one.along - other.along).at(0);
}

/**
 * @param {Ground} ground
 * @param {Frame} frame
 * @param {Place | null} bottom The levels are written along a line from here to a lower corner.
 */
function contours(ground, frame, bottom) {
  const centre = /** @type {Place} */ ([frame.width / 2, frame.height / 2]);
  const from = bottom && frame.holds(frame.pixel(bottom)) ? frame.pixel(bottom) : centre;
  const corner = /** @type {Place} */ ([from[0] < 0.7 * frame.width ? frame.width : 0, frame.height]);
  const bands = [];
  const labels = [];
  let labelled = from;
  for (const [k, { level, rings }] of ground.contours.entries()) {
    const style = `--depth: ${(100 * (1 - k / ground.contours.length) ** 1.6).toFixed(1)}%`;
    const pixels = rings.map((ring) => ring.map((place) => frame.pixel(place)));
    const d = pixels.map((ring) => `M${ring.map(pair).join("L")}Z`).join("");
    bands.unshift(svg("path", { class: "band", style, d }));

    const crossing = firstCrossing(pixels, from, corner);
    if (!crossing || !frame.holds(crossing.at, 1.2 * frame.rem) || k + 1 === ground.contours.length) continue;
    if (Math.hypot(crossing.at[0] - labelled[0], crossing.at[1] - labelled[1]) < 3.6 * frame.rem) continue;
    labelled = crossing.at;
    const transform = `translate(${pair(crossing.at)}) rotate(${crossing.slant.toFixed()})`;
    labels.push(
      svg(
        "text",
        { class: "level halo", style, transform, dy: "0.35em", "text-anchor": "middle" },
        figure(level, 8),
      ),
    );
  }
  return [...bands, ...labels];
}

/**
 * @param {Ground} ground
 * @param {Frame} frame
 */
function hillside(ground, frame) {
  const pixels = ground.curve.map((place) => place && frame.pixel(place));
  const floor = frame.height + 10;
  // Each unbroken stretch of the curve is closed along a floor below the frame.
  const stretches = lineThrough(pixels).split("M").slice(1);
  return stretches.map((stretch) =>
    svg("path", { class: "hillside", d: `M${parseFloat(stretch)} ${floor}L${stretch}V${floor}` }),
  );
}

/**
 * @param {Ground} ground
 * @param {Frame} frame
 * @param {Place | null} bottom
 */
export function drawGround(ground, frame, bottom) {
  return ground.curve.length > 0 ? hillside(ground, frame) : contours(ground, frame, bottom);
}
