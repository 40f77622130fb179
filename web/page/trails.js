// Draws the runs on the map: trails, balls, and the arrow of the chosen run.

import { svg } from "./dom.js";
import { lineThrough, pair, upTo } from "./frame.js";
import { colourOf, letterOf } from "./wording.js";

/** @import { Frame } from "./frame.js" */
/** @import { Place, Trail } from "./types.js" */

/**
 * @param {number} run
 * @param {Place} pixel
 * @param {number} radius
 */
export function ball(run, pixel, radius, kind = "") {
  return svg(
    "g",
    { class: `ball ${kind}`, style: colourOf(run), transform: `translate(${pair(pixel)})` },
    svg("circle", { r: radius }),
    svg("text", { dy: "0.36em", "text-anchor": "middle" }, letterOf(run)),
  );
}

/**
 * A ball that has left the map waits, hollow, at the edge.
 * @param {number} run
 * @param {Place} pixel
 * @param {Frame} frame
 */
function ballOnMap(run, pixel, frame) {
  const radius = 0.72 * frame.rem;
  if (frame.holds(pixel)) return ball(run, pixel, radius);
  const inside = (/** @type {number} */ value, /** @type {number} */ size) =>
    Math.min(Math.max(value, radius + 3), size - radius - 3);
  return ball(run, [inside(pixel[0], frame.width), inside(pixel[1], frame.height)], radius, "away");
}

/**
 * A ball that has arrived stands back on a pin, so that the cross and the other balls stay in sight.
 * @param {number} run
 * @param {Place} pixel
 * @param {Frame} frame
 */
function pinnedBall(run, pixel, frame) {
  const angle = 0.8 * (run - 2.5);
  /** @type {(rems: number) => Place} */
  const out = (rems) => [
    pixel[0] + rems * frame.rem * Math.cos(angle),
    pixel[1] + rems * frame.rem * Math.sin(angle),
  ];
  if (!frame.holds(out(2.5))) return ballOnMap(run, pixel, frame);
  const pin = svg("path", { class: "trail", style: colourOf(run), d: lineThrough([out(0.7), out(2)]) });
  return svg("g", {}, pin, ball(run, out(2), 0.72 * frame.rem));
}

/**
 * @param {Trail} trail
 * @param {Frame} frame
 * @param {number} position
 */
function track(trail, frame, position) {
  const whole = trail.places.map((place) => place && frame.pixel(place));
  const pixels = upTo(whole, position);
  const inside = (/** @type {Place | null} */ pixel) => pixel !== null && frame.holds(pixel);
  // The swings of a run that has left for good would hide the others, so only a few show, faintly.
  const gone = trail.outcome === "diverged" ? whole.findLastIndex(inside) + 1 : Infinity;
  const dots = pixels
    .slice(0, Math.floor(position) + 1)
    .flatMap((pixel) => (pixel && inside(pixel) ? [`M${pair(pixel)}h.01`] : []));
  return {
    end: pixels.findLast((pixel) => pixel?.every(Number.isFinite)),
    marks: [
      svg("path", { class: "trail faint", d: lineThrough(pixels.slice(gone, gone + 3)) }),
      svg("path", { class: "trail", d: lineThrough(pixels.slice(0, gone + 1)) }),
      svg("path", { class: "dots", d: whole.length <= 151 ? dots.join("") : "" }),
    ],
  };
}

/**
 * The way straight down from the ball, the way straight to the bottom, and the angle between them.
 * @param {Trail} trail
 * @param {Frame} frame
 * @param {number} step
 * @param {Place} at
 */
function compass(trail, frame, step, at) {
  const [place, downhill, miss] = [trail.places[step], trail.downhill[step], trail.miss_angles[step]];
  const arrived = trail.stops.arrival !== null && step >= trail.stops.arrival;
  if (!place || !downhill || downhill.every((part) => part === 0) || arrived || !frame.holds(at)) return [];
  const [left, right, bottom, top] = frame.view;
  const down = Math.atan2(
    (-downhill[1] * frame.height) / (top - bottom),
    (downhill[0] * frame.width) / (right - left),
  );
  /** @type {(angle: number, rems: number, from?: Place) => Place} */
  const toward = (angle, rems, [x, y] = at) => [
    x + rems * frame.rem * Math.cos(angle),
    y + rems * frame.rem * Math.sin(angle),
  ];
  const tip = toward(down, 5);
  const head = `M${pair(toward(down + 2.7, 0.7, tip))}L${pair(tip)}L${pair(toward(down - 2.7, 0.7, tip))}`;
  const d = `M${pair(at)}L${pair(tip)}${head}`;
  const arrow = [svg("path", { class: "outline", d }), svg("path", { class: "arrow", d })];
  if (!trail.bottom || miss === null || miss < 2) return arrow;

  const goal = frame.pixel(trail.bottom);
  const straight = Math.atan2(goal[1] - at[1], goal[0] - at[0]);
  const turn = Math.atan2(Math.sin(straight - down), Math.cos(straight - down));
  const radius = 3.2 * frame.rem;
  const arc = `A${radius} ${radius} 0 0 ${turn > 0 ? 1 : 0} ${pair(toward(straight, 3.2))}`;
  const bisector = down + turn / 2;
  const [x, y] = Math.abs(turn) > 0.6 ? toward(bisector, 4.8) : toward(down - 0.45 * Math.sign(turn), 5);
  return [
    svg("path", { class: "wedge", d: `M${pair(at)}L${pair(toward(down, 3.2))}${arc}Z` }),
    svg("path", { class: "sight", d: lineThrough([at, goal]) }),
    ...arrow,
    svg(
      "text",
      { id: "miss", class: "remark halo", x, y, dy: "0.35em", "text-anchor": "middle" },
      `${miss.toFixed()}° off`,
    ),
  ];
}

/**
 * The chosen run is drawn last, over the others.
 * @param {Trail[]} trails
 * @param {number} chosen
 * @param {Frame} frame
 * @param {number} position
 */
export function drawTrails(trails, chosen, frame, position) {
  const order = [...trails.keys()].sort((one, other) => Number(one === chosen) - Number(other === chosen));
  const lines = [];
  const balls = [];
  for (const run of order) {
    const { end, marks } = track(trails[run], frame, position);
    const kinds = `${run === chosen ? "chosen" : ""} ${trails[run].places.length > 41 ? "long" : ""}`;
    lines.push(svg("g", { class: kinds, style: colourOf(run) }, ...marks));
    if (!end) continue;
    const last = trails[run].places.length - 1;
    if (run === chosen && (Number.isInteger(position) || position >= last)) {
      lines.push(...compass(trails[run], frame, Math.min(position, last), end));
    }
    const arrived = position >= (trails[run].stops.arrival ?? Infinity);
    balls.push(arrived ? pinnedBall(run, end, frame) : ballOnMap(run, end, frame));
  }
  return { lines, balls };
}
