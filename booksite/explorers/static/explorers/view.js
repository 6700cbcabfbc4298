// What an explorer shows: its picture, its readout, and the line that says how Python is doing.

const STALE_MS = 200;

export class View {
  #fading;

  constructor(root) {
    this.root = root;
    this.frame = root.querySelector(".explorer-view");
    this.readout = root.querySelector(".readout");
    this.controls = root.querySelector(".explorer-controls");
    this.status = root.querySelector(".explorer-status");
    this.bar = root.querySelector("progress");
  }

  // The readout's element stays, since a screen reader ignores a live region that is replaced.
  show(html) {
    const next = document.createElement("template");
    next.innerHTML = html;
    this.#holdingControlsStill(() => {
      for (const part of ["svg", ".legend"]) this.frame.querySelector(part).replaceWith(next.content.querySelector(part));
      const words = next.content.querySelector(".readout").innerHTML;
      if (this.readout.innerHTML !== words) this.readout.innerHTML = words;
    });
    this.lagging = false;
  }

  // On a phone the controls are below the legend and the readout. Those two never give back a line
  // that they have taken, and when they take one the page scrolls to keep the slider under the finger.
  #holdingControlsStill(change) {
    if (getComputedStyle(this.controls).order === "0") return change();
    const before = this.controls.getBoundingClientRect();
    for (const part of ["legend", "readout"]) {
      const { height } = this.frame.querySelector(`.${part}`).getBoundingClientRect();
      this.root.style.setProperty(`--${part}-height`, `${height}px`);
    }
    change();
    if (before.bottom > 0 && before.top < innerHeight) {
      scrollBy({ top: this.controls.getBoundingClientRect().top - before.top, behavior: "instant" });
    }
  }

  // A picture that lags behind its controls fades, but only if the wait is long enough to notice.
  // A delayed CSS transition would make the browser repaint the page at every move.
  set lagging(lags) {
    this.root.setAttribute("aria-busy", lags);
    if (lags) {
      this.#fading ??= setTimeout(() => this.frame.classList.add("stale"), STALE_MS);
    } else {
      this.#fading = clearTimeout(this.#fading);
      this.frame.classList.remove("stale");
    }
  }

  get state() {
    return this.root.dataset.state;
  }

  // A screen reader hears only trouble: the rest would talk over the page and the readout.
  say(state, words, { trouble = false } = {}) {
    this.root.dataset.state = state;
    this.status.ariaLive = trouble ? "polite" : "off";
    if (this.status.textContent !== words) this.status.textContent = words;
  }
}
