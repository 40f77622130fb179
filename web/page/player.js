// Play, pause, single steps and scrubbing.

import { byId, fill, setText } from "./dom.js";

const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

export class Player {
  /** The step, which lies between two whole ones while the balls move. */
  position = 0;
  #steps = 0;
  #frame = 0;
  #button = byId("play", HTMLButtonElement);
  #scrub = byId("scrub", HTMLInputElement);

  /** @param {() => void} onMove */
  constructor(onMove) {
    this.onMove = onMove;
    this.#button.addEventListener("click", () => this.#toggle());
    this.#scrub.addEventListener("input", () => this.goTo(this.#scrub.valueAsNumber));
    byId("back", HTMLElement).addEventListener("click", () => this.goTo(Math.ceil(this.position) - 1));
    byId("forward", HTMLElement).addEventListener("click", () => this.goTo(this.step + 1));
    document.addEventListener("keydown", (event) => {
      if (event.key !== " " || !(event.target === document.body || event.target instanceof SVGElement))
        return;
      event.preventDefault();
      this.#toggle();
    });
  }

  get step() {
    return Math.floor(this.position);
  }

  get playing() {
    return this.#frame !== 0;
  }

  /** @param {number} steps */
  setLength(steps) {
    this.#steps = steps;
    fill(this.#scrub, { max: steps });
  }

  /** Pauses at a step. @param {number} step */
  goTo(step) {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    this.#show(Math.min(Math.max(Math.round(step), 0), this.#steps));
  }

  /** Plays from the start, or shows the end to someone who has asked for less motion. */
  present() {
    if (reducedMotion.matches) this.goTo(this.#steps);
    else this.#play(0);
  }

  #toggle() {
    if (this.playing) this.goTo(this.step);
    else this.#play(this.position < this.#steps ? this.position : 0);
  }

  /** @param {number} from */
  #play(from) {
    const began = performance.now();
    const advance = () => {
      // A long run starts slowly and gathers speed, as its first steps are the large ones.
      const seconds = (performance.now() - began) / 1000;
      const position = from + 4 * seconds + (Math.max(0, this.#steps - 30) * seconds ** 3) / 500;
      if (position >= this.#steps) return this.goTo(this.#steps);
      this.#frame = requestAnimationFrame(advance);
      this.#show(reducedMotion.matches ? Math.floor(position) : position);
    };
    cancelAnimationFrame(this.#frame);
    advance();
  }

  /** @param {number} position */
  #show(position) {
    this.position = position;
    this.#scrub.value = String(this.step);
    setText(byId("step", HTMLElement), String(this.step));
    setText(this.#button, this.playing ? "Pause" : position < this.#steps ? "Play" : "Replay");
    this.onMove();
  }
}
