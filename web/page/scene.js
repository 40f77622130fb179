// Changes to a scene that follow from the library's answers.

/** @import { Dial, Scene, Settings, Survey } from "./types.js" */

/**
 * The scene with rates that suit a new loss. Rates that the user chose are kept if one of them
 * does already, so that a small edit of the formula shows what it does to the same race.
 * @param {Scene} scene
 * @param {Survey} survey
 * @param {Survey | undefined} before Of the loss that the rates were chosen for.
 * @returns {Scene}
 */
export function fitted(scene, survey, before) {
  const rates = survey.runs.map(({ rate }) => rate ?? 0);
  const suits = (/** @type {number | null} */ rate) =>
    rate !== null && rate >= rates[1] && rate < rates[rates.length - 1];
  const tuned = scene.runs.filter(({ method, rate }) => rate !== null && method !== "adam");
  const untouched =
    scene.runs.length === before?.runs.length &&
    scene.runs.every(({ method, rate }, run) => method === "gd" && rate === before.runs[run].rate);
  if (untouched) return { ...scene, runs: scene.runs.map((run, i) => ({ ...run, rate: rates[i] })) };
  if (scene.runs.length > 0 && (tuned.length === 0 || tuned.some(({ rate }) => suits(rate)))) return scene;
  if (scene.runs.every(({ method }) => method === "gd")) return { ...scene, runs: survey.runs, chosen: 2 };
  const ratio = rates[2] / (before?.runs[2].rate ?? rates[2]);
  const rescaled = (/** @type {Settings} */ run) => ({
    ...run,
    rate: Number(((run.rate ?? 0) * ratio).toPrecision(2)),
  });
  return { ...scene, runs: scene.runs.map((run) => (tuned.includes(run) ? rescaled(run) : run)) };
}

/**
 * @param {Scene} scene
 * @param {Dial} dial Of the chosen run.
 * @returns {Scene}
 */
export function withRate(scene, dial) {
  return {
    ...scene,
    runs: scene.runs.with(scene.chosen, { ...scene.runs[scene.chosen], rate: dial.suggested }),
  };
}
