/** @import { Race, Settings, Trail } from "./types.js" */

/**
 * A number to at most `digits` significant digits, with a true minus sign.
 * @param {number | null | undefined} value
 */
export function figure(value, digits = 3) {
  if (value === null || value === undefined) return "–";
  const short = Number(value.toPrecision(digits));
  const plain = short === 0 || (Math.abs(short) >= 1e-4 && Math.abs(short) < 10 ** Math.max(6, digits));
  return (plain ? String(short) : short.toExponential().replace("+", "")).replaceAll("-", "−");
}

/** @param {number} run */
export const letterOf = (run) => String.fromCharCode(65 + run);

/** The style that gives an element the colour of a run. @param {number} run */
export const colourOf = (run) => `--run: var(--run-${run})`;

/** @param {string} method */
function titleOf(method) {
  if (method === "lbfgs") return "L-BFGS";
  return /[aeiou]/.test(method) ? method[0].toUpperCase() + method.slice(1) : method.toUpperCase();
}

/**
 * The method is left out where all the runs are plain gradient descent.
 * @param {Settings} run
 * @param {Settings[]} runs
 */
export function nameOf(run, runs) {
  const title = titleOf(run.method);
  if (run.rate === null) return title;
  const plain = runs.every(({ method }) => method === "gd");
  return `${plain ? "" : `${title}, `}rate ${figure(run.rate, 6)}`;
}

/**
 * How a run stands at a step.
 * @param {Trail} trail
 * @param {number} step
 */
export function statusOf(trail, step) {
  const { arrival } = trail.stops;
  const last = trail.losses.length - 1;
  const manner = trail.manner && `${trail.manner}, `;
  if (arrival !== null && step >= arrival) return `${manner}arrives at step ${arrival}`;
  if (step < last) return `loss ${figure(trail.losses[step])}`;
  const distance = trail.distances[last];
  const lost = distance === null || trail.outcome === "diverged" || trail.outcome === "unbounded";
  return lost
    ? trail.manner || `loss ${figure(trail.losses[last])}`
    : `${manner}${figure(distance, 2)} to go`;
}

/**
 * The question of the race, and its answer once a run has arrived or all have ended.
 * @param {Race} race
 * @param {number} step
 * @param {number | null} guess
 */
export function headlineOf({ scene, trails }, step, guess) {
  const arrivals = trails.map((trail) => trail.stops.arrival ?? Infinity);
  const first = Math.min(...arrivals);
  if (first === 0) return "The start is already at the bottom.";
  if (first <= step) {
    const winners = arrivals.flatMap((arrival, run) => (arrival === first ? [run] : []));
    const verdict = guess === null ? "" : winners.includes(guess) ? "Yes: " : "No: ";
    const name = nameOf(scene.runs[winners[0]], scene.runs).replace(", rate", " at rate");
    if (winners.length > 1) return `${verdict}${winners.map(letterOf).join(" and ")} tie, at step ${first}.`;
    const arrives = trails.length > 1 ? "gets there first," : "reaches the bottom";
    return `${verdict}${verdict ? name : name.replace(/^rate/, "Rate")} ${arrives} at step ${first}.`;
  }
  if (trails.every((trail) => trail.outcome === "invalid_start")) return "No run can begin at this start.";
  if (step < scene.steps)
    return trails.length > 1 ? "Which will reach the bottom first?" : "Will it reach the bottom?";
  if (trails.every((trail) => trail.bottom === null)) return "No bottom was found from this start.";
  return `No run reaches the bottom in ${scene.steps} step${scene.steps === 1 ? "" : "s"}.`;
}
