// The scene as the part of the address after #, which a browser never sends anywhere.

/** @import { Scene, Settings, View } from "./types.js" */

const startPrefix = "start.";
const numberKeys = /** @type {const} */ ([
  "steps",
  "within",
  "gradient_tolerance",
  "loss_tolerance",
  "chosen",
]);

/** @param {string | null | undefined} text */
function numberIn(text) {
  return text && Number.isFinite(Number(text)) ? Number(text) : null;
}

/** @param {Settings} run */
function runText({ method, rate, momentum, schedule, weight_decay }) {
  return [method, rate, momentum, schedule === "constant" ? "" : schedule, weight_decay || ""]
    .join()
    .replace(/,+$/, "");
}

/**
 * @param {string} text
 * @returns {Settings}
 */
function runIn(text) {
  const [method, rate, momentum, schedule, decay] = text.split(",");
  return {
    method,
    rate: numberIn(rate),
    momentum: numberIn(momentum),
    schedule: schedule || "constant",
    weight_decay: numberIn(decay) ?? 0,
  };
}

/**
 * @param {Scene} scene
 * @param {number} step
 */
export function writeAddress(scene, step) {
  // A page shown inside a notebook has no address of its own.
  if (!["http:", "https:", "file:"].includes(location.protocol)) return;
  const fields = new URLSearchParams({ formula: scene.formula });
  for (const [name, value] of Object.entries(scene.start)) fields.set(startPrefix + name, String(value));
  for (const run of scene.runs) fields.append("run", runText(run));
  for (const name of scene.slice) fields.append("slice", name);
  for (const key of numberKeys) if (scene[key] !== null) fields.set(key, String(scene[key]));
  if (scene.view) fields.set("view", scene.view.join());
  fields.set("step", String(step));
  history.replaceState(null, "", `#${String(fields).replaceAll("%2C", ",")}`);
}

/**
 * The scene in the address, with `defaults` for what it leaves out; null if it holds none.
 * @param {Scene} defaults
 * @param {number} mostRuns
 */
export function readAddress(defaults, mostRuns) {
  const fields = new URLSearchParams(location.hash.slice(1));
  const formula = fields.get("formula");
  if (formula === null) return null;
  const start = [...fields].flatMap(([key, text]) =>
    key.startsWith(startPrefix) && numberIn(text) !== null
      ? [[key.slice(startPrefix.length), Number(text)]]
      : [],
  );
  const view = (fields.get("view") ?? "").split(",").map(Number);
  const validView =
    view.length === 4 && view.every(Number.isFinite) && view[0] < view[1] && view[2] < view[3];
  /** @type {Scene} */
  const scene = {
    ...defaults,
    formula,
    start: Object.fromEntries(start),
    runs: fields.getAll("run").slice(0, mostRuns).map(runIn),
    slice: fields.getAll("slice"),
    within: null,
    view: validView ? /** @type {View} */ (view) : null,
  };
  for (const key of numberKeys) {
    const value = numberIn(fields.get(key));
    if (value !== null) scene[key] = value;
  }
  if (!scene.runs[scene.chosen]) scene.chosen = 0;
  return { scene, step: numberIn(fields.get("step")) ?? scene.steps };
}
