// Where the numbers come from: the server, or the recording inside an exported page.

/** @import { Dial, Ground, Place, Recording, Scene, Settings, Survey, Trail, View } from "./types.js" */

/**
 * @typedef {object} Source
 * @property {(scene: Scene, dragTo: Place | null) => Promise<Survey>} survey
 * @property {(scene: Scene, view: View) => Promise<Ground>} ground
 * @property {(scene: Scene, run: Settings) => Promise<Dial>} dial
 * @property {(scene: Scene, run: Settings) => Promise<Trail>} trail
 */

/** Input that the library refused. In a formula, `position` counts characters from 1. */
export class Refusal extends Error {
  /** @param {{error: string, position?: number, length?: number}} answer */
  constructor({ error, position = 0, length = 0 }) {
    super(error);
    this.position = position;
    this.length = length;
  }
}

/**
 * @param {string} topic
 * @param {string} body
 */
async function post(topic, body) {
  const response = await fetch(topic, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body,
  }).catch(() => {
    throw new Refusal({ error: "The explorer has stopped. Run thalweg explore again to go on." });
  });
  const answer = await response.json();
  if (!response.ok) throw new Refusal(answer);
  return answer;
}

/** @returns {Source} */
export function serverSource() {
  const mostKept = 64;
  /** @type {Map<string, unknown>} */
  const recent = new Map();

  /**
   * @param {string} topic
   * @param {Scene} scene
   * @param {object} details
   */
  async function ask(topic, { formula, start, slice }, details) {
    const body = JSON.stringify({ formula, start, slice, ...details });
    const key = topic + body;
    const answer = recent.get(key) ?? (await post(topic, body));
    recent.delete(key);
    recent.set(key, answer);
    if (recent.size > mostKept) recent.delete([...recent.keys()][0]);
    return answer;
  }

  return {
    survey: (scene, dragTo) => ask("survey", scene, { drag_to: dragTo }),
    ground: (scene, view) => ask("ground", scene, { view }),
    dial: (scene, { method, momentum }) => ask("dial", scene, { run: { method, momentum } }),
    trail(scene, run) {
      const { steps, within, gradient_tolerance, loss_tolerance } = scene;
      return ask("trail", scene, { run, steps, within, gradient_tolerance, loss_tolerance });
    },
  };
}

/**
 * @param {Recording} recording
 * @returns {Source}
 */
export function recordedSource({ survey, ground, methods }) {
  const keys = /** @type {const} */ (["method", "momentum", "schedule", "weight_decay"]);
  const missing = () =>
    new Refusal({ error: "This page holds no such run. Remove what follows # in the address." });

  /** @param {Settings} run */
  function recorded(run) {
    const found = methods.find(({ settings }) => keys.every((key) => settings[key] === run[key]));
    if (!found) throw missing();
    return found;
  }

  return {
    survey: async () => survey,
    ground: async () => ground,
    dial: async (_, run) => recorded(run).dial,
    async trail(_, run) {
      const found = recorded(run).sweep.find(({ rate }) => rate === run.rate);
      if (!found) throw missing();
      return found.trail;
    },
  };
}

/**
 * Wraps a task so that calls made while it runs lead to one more run, not to a queue.
 * @param {() => Promise<void>} task
 */
export function latestOnly(task) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted) {
        wanted = false;
        await task();
      }
    } finally {
      running = false;
    }
  };
}
