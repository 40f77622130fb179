// Holds the scene, asks the source about it, and has each part of the page draw the answer.

import { readAddress, writeAddress } from "./address.js";
import { drawFactorChart, LossChart } from "./charts.js";
import { byId, setText } from "./dom.js";
import { Gestures } from "./gestures.js";
import { LossPanel } from "./loss_panel.js";
import { LossMap, widened } from "./map.js";
import { Player } from "./player.js";
import { RacePanel } from "./race_panel.js";
import { latestOnly, recordedSource, Refusal, serverSource } from "./source.js";
import { StepTable } from "./tables.js";
import { fitted, withRate } from "./scene.js";
import { headlineOf } from "./wording.js";

/** @import { Ground, Opening, Place, Race, Scene, Settings, View } from "./types.js" */

/**
 * @typedef {object} Wish What to do along with the next answer.
 * @property {Place} [dragTo] Move the start to this place on the map.
 * @property {boolean} [refit] Replace rates that do not suit the loss.
 * @property {boolean} [pickRate] Give the chosen run a rate that suits its method.
 * @property {number | "play" | "ask"} [show] The step to show; by default the last.
 */

export class Explorer {
  /** The last scene that was answered. @type {Race | null} */
  race = null;
  map = new LossMap();
  /** @type {Ground | null} */
  #ground = null;
  #groundPlane = "";
  /** Each change makes a new one, so an answer can tell whether it is the latest. @type {Wish} */
  #wish = {};
  #asking = false;
  /** @type {number | null} */
  #guess = null;
  #addressTimer = 0;
  #lossChart = new LossChart();
  #player = new Player(() => this.#showStep());
  #table = new StepTable((step) => this.#player.goTo(step));
  #refresh = latestOnly(() => this.#reportingRefusals(() => this.#fetchRace()));
  #refreshGround = latestOnly(() => this.#reportingRefusals(() => this.#fetchGround()));

  /** @param {Opening} opening */
  constructor(opening) {
    this.opening = opening;
    this.source = opening.recording ? recordedSource(opening.recording) : serverSource();
    this.scene = opening.presets[0].scene;
    this.lossPanel = new LossPanel(opening, {
      onPreset: (scene) => this.#open(scene, "play"),
      onFormula: (formula) => this.#change({ formula, slice: [], view: null, within: null }, { refit: true }),
      onStart: (name, value) => this.#change({ start: { ...this.scene.start, [name]: value }, view: null }),
      onChange: (changes) => this.#change(changes),
    });
    this.racePanel = new RacePanel(opening, {
      onChoose: (run) => this.#choose(run),
      onSettings: (changes) => this.#changeRun(changes),
      onMethod: (method) =>
        this.#changeRun(
          { method, rate: null, momentum: null, schedule: "constant", weight_decay: 0 },
          { pickRate: true },
        ),
      onAdd: () =>
        this.#change({
          runs: [...this.scene.runs, this.scene.runs[this.scene.chosen]],
          chosen: this.scene.runs.length,
        }),
      onRemove: () =>
        this.#change({
          runs: this.scene.runs.toSpliced(this.scene.chosen, 1),
          chosen: Math.max(0, this.scene.chosen - 1),
        }),
    });
    this.gestures = new Gestures(this.map, {
      onView: (view) => this.#look(view),
      onStart: (dragTo) => this.#change({ view: this.#view() }, { dragTo }),
      startPlace: () => (opening.recording ? null : this.#startPlace()),
    });
    new ResizeObserver(() => this.#layOutMap()).observe(this.map.element);
    new ResizeObserver(() => this.#layOutCharts()).observe(this.#lossChart.element);
  }

  /** Shows the scene in the address, or else the first one. */
  openAddress() {
    const { presets, asks, recording, most_runs } = this.opening;
    const first = presets[0].scene;
    const found = readAddress(first, most_runs);
    if (!found) return this.#open(first, asks ? "ask" : "play");
    const { runs, chosen, view } = found.scene;
    this.#open(
      recording ? { ...first, ...(runs.length > 0 && { runs, chosen }), view } : found.scene,
      found.step,
    );
  }

  /**
   * @param {Scene} scene
   * @param {Wish["show"]} show
   */
  #open(scene, show) {
    this.lossPanel.showFormula(scene.formula);
    this.#change(scene, { show });
  }

  /**
   * @param {Partial<Scene>} changes
   * @param {Wish} [wish]
   */
  #change(changes, wish = {}) {
    this.scene = { ...this.scene, ...changes };
    this.#wish = { refit: this.#wish.refit, ...wish };
    this.#guess = null;
    this.#refresh();
  }

  /**
   * @param {Partial<Settings>} changes
   * @param {Wish} [wish]
   */
  #changeRun(changes, wish) {
    const { runs, chosen } = this.scene;
    this.#change({ runs: runs.with(chosen, { ...runs[chosen], ...changes }) }, wish);
  }

  /** @param {number} run */
  #choose(run) {
    const guess = this.#asking ? run : this.#guess;
    this.#change({ chosen: run }, { show: this.#asking ? "play" : this.#player.step });
    this.#guess = guess;
  }

  /** @param {View | null} view */
  #look(view) {
    const recorded = this.opening.recording?.ground.view;
    // An exported page has ground only so far, so the centre of the view must stay on it.
    if (view && recorded) {
      const [x, , y] = widened(view, 0);
      const fits = view[1] - view[0] <= 1.5 * (recorded[1] - recorded[0]);
      if (!fits || x < recorded[0] || x > recorded[1] || y < recorded[2] || y > recorded[3]) return;
    }
    this.scene = { ...this.scene, view };
    if (this.race) this.race.scene = { ...this.race.scene, view };
    this.#layOutMap();
    this.#noteAddress();
  }

  /** @returns {View} */
  #view() {
    return this.race?.scene.view ?? this.race?.survey.view ?? [0, 1, 0, 1];
  }

  /** @returns {Place | null} */
  #startPlace() {
    const survey = this.race?.survey;
    return survey ? (survey.place ?? [survey.start[0], this.map.frame.view[2]]) : null;
  }

  /** @param {() => Promise<void>} task */
  async #reportingRefusals(task) {
    const wish = this.#wish;
    try {
      await task();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (wish !== this.#wish) return;
      this.lossPanel.showProblem(error);
      document.body.classList.add("stale");
    }
  }

  async #fetchRace() {
    const { source } = this;
    const wish = this.#wish;
    let { scene } = this;
    const survey = await source.survey(scene, wish.dragTo ?? null);
    scene = { ...scene, start: Object.fromEntries(survey.names.map((name, i) => [name, survey.start[i]])) };
    if (wish.refit || scene.runs.length === 0) scene = fitted(scene, survey, this.race?.survey);
    if (wish.pickRate) scene = withRate(scene, await source.dial(scene, scene.runs[scene.chosen]));
    const [dial, ...trails] = await Promise.all([
      source.dial(scene, scene.runs[scene.chosen]),
      ...scene.runs.map((run) => source.trail(scene, run)),
    ]);
    const latest = wish === this.#wish;
    if (latest) {
      this.scene = scene = { ...scene, view: this.scene.view };
      this.#wish = {};
    }
    this.race = { scene, survey, dial, trails };
    this.#layOut(this.race, latest);
    this.#asking = wish.show === "ask";
    this.#player.setLength(scene.steps);
    if (wish.show === "play") this.#player.present();
    else this.#player.goTo(wish.show === "ask" ? 0 : (wish.show ?? scene.steps));
  }

  async #fetchGround() {
    if (!this.race) return;
    const { scene, survey } = this.race;
    const view = widened(this.map.frame.view, 1.2);
    if (this.#groundPlane === survey.plane && String(this.#ground?.view) === String(view)) return;
    this.#ground = await this.source.ground(scene, view);
    this.#groundPlane = survey.plane;
    this.#drawMap();
  }

  /**
   * @param {Race} race
   * @param {boolean} latest
   */
  #layOut(race, latest) {
    if (latest && document.body.classList.contains("stale")) {
      document.body.classList.remove("stale");
      this.lossPanel.showProblem(null);
    }
    // The drawings go first: they measure the page, which is quick while little of it has changed. The runs
    // are left to the player, which shows a step next.
    drawFactorChart(race);
    this.#lossChart.layOut(race);
    this.map.layOut(race, this.#view(), this.#ground);
    this.#refreshGround();
    this.lossPanel.layOut(race);
    this.racePanel.layOut(race, latest);
    this.#table.layOut(race);
  }

  #layOutMap() {
    this.#drawMap();
    this.#refreshGround();
  }

  #drawMap() {
    if (!this.race) return;
    this.map.layOut(this.race, this.#view(), this.#ground);
    this.map.showAt(this.race, this.#player.position);
  }

  #layOutCharts() {
    if (!this.race) return;
    drawFactorChart(this.race);
    this.#lossChart.layOut(this.race);
    this.#lossChart.showAt(this.race, this.#player.position);
  }

  #showStep() {
    const { race } = this;
    const { position, step, playing } = this.#player;
    if (!race) return;
    this.#asking &&= position === 0;
    document.body.classList.toggle("asking", this.#asking);
    setText(byId("headline", HTMLElement), headlineOf(race, step, this.#guess));
    this.map.showAt(race, position);
    this.#lossChart.showAt(race, position);
    this.racePanel.showAt(race, step, this.#asking);
    this.#table.showAt(race, step);
    if (!playing) this.#noteAddress();
  }

  // Browsers limit how often the address may change, so it waits for a pause.
  #noteAddress() {
    clearTimeout(this.#addressTimer);
    this.#addressTimer = setTimeout(() => {
      if (this.race && !this.#asking) writeAddress(this.race.scene, this.#player.step);
    }, 200);
  }
}
