// One explorer: decides when to ask Python for a picture, and what to do with the answer.
import { Controls } from "./controls.js";
import { connect } from "./connection.js";
import { fetchPictures } from "./ready-made.js";
import { View } from "./view.js";

const PAUSE_MS = 150; // a drag must rest this long before it starts a training run or sets the address
const PATIENCE_MS = 30_000;
const STATUS = {
  waiting: "Python loads when this comes into view.",
  loading: "Loading Python… You can move the controls already.",
  slow: "Python is slow to arrive. Keep waiting, or check your connection and reload.",
  ready: "Live: Python is running in your browser.",
  training: "Training…",
  failed: "Python did not load. Check your connection and reload, or run this chapter in Jupyter.",
};

export class Explorer {
  constructor(root) {
    Object.assign(this, { root, name: root.dataset.name, view: new View(root) });
    this.controls = new Controls(root, {
      onMove: () => this.move(),
      onRest: () => this.settle(),
      keysDrag: !this.view.bar, // setting the address takes as long as drawing a quick picture
    });
    this.ask = connect((answer) => this.hear(answer));
    this.drawn = this.controls.defaults;
    this.controls.readAddress();
    this.say("waiting");
    this.label();
    if (root.dataset.readyMade) this.fetchReadyMade();
    new IntersectionObserver((entries) => entries.some((entry) => entry.isIntersecting) && this.load(), {
      rootMargin: "400px 0px",
    }).observe(root);
  }

  async fetchReadyMade() {
    try {
      this.readyMade = await fetchPictures(this.root.dataset.readyMade);
    } catch (error) {
      return console.warn("The controls will wait for Python:", error);
    }
    if (this.view.state === "loading") this.draw();
  }

  load() {
    if (this.view.state !== "waiting") return;
    this.say("loading");
    setTimeout(() => {
      if (this.view.state === "loading") this.view.say("loading", STATUS.slow, { trouble: this.controls.moved });
    }, PATIENCE_MS);
    this.asked = this.drawn;
    this.ask({ name: this.name });
    this.draw();
  }

  move() {
    this.label();
    if (!this.view.bar) this.draw();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.settle(), PAUSE_MS);
  }

  settle() {
    clearTimeout(this.timer);
    if (this.view.state === "failed") return;
    this.label();
    this.draw();
    this.controls.writeAddress();
  }

  followAddress() {
    if (this.view.state === "failed") return;
    clearTimeout(this.timer);
    this.controls.readAddress();
    this.label();
    if (this.view.state !== "waiting") this.draw();
  }

  // One request at a time. Its answer calls this again, so the moves between are skipped.
  draw() {
    this.load();
    const { positions } = this.controls;
    const early = this.view.state === "loading" && positions !== this.drawn && this.readyMade?.(positions);
    if (early) this.show(early, positions);
    if (this.asked || this.view.state === "failed") return;
    if (positions === this.drawn) return this.say("ready");
    this.asked = positions;
    if (this.view.bar) {
      this.view.bar.value = 0;
      this.say("training");
    }
    this.ask({ name: this.name, positions });
  }

  hear({ progress, html, error, fatal }) {
    if (progress !== undefined) {
      if (this.view.bar) this.view.bar.value = progress;
      return;
    }
    const answered = this.asked;
    this.asked = null;
    if (fatal || (error && this.view.state === "loading")) return this.freeze();
    if (error && answered === this.controls.positions) {
      this.root.setAttribute("aria-busy", false); // or the message would be held back
      return this.view.say("error", `These settings could not be drawn (${error}). Try others.`, { trouble: true });
    }
    if (html) this.show(html, answered);
    this.say("ready");
    this.draw();
  }

  show(html, positions) {
    this.view.show(html);
    this.drawn = positions;
    this.label();
  }

  // Leaves the controls showing the values of the picture that stays.
  freeze() {
    this.controls.positions = this.drawn;
    this.label();
    this.controls.disable();
    this.view.say("failed", STATUS.failed, { trouble: true });
  }

  label() {
    this.controls.label();
    this.view.lagging = this.controls.positions !== this.drawn;
  }

  say(state) {
    this.view.say(state, STATUS[state]);
  }
}
