// An explorer's controls: their positions, their labels, and their place in the address.

// Each kind of control turns its position into the text of a link, and such a text into a
// position, or into -1 if the control offers no such value.
const KINDS = {
  INPUT: {
    text: (field) => field.dataset.values.split(" ")[field.value],
    position(field, text) {
      const values = field.dataset.values.split(" ").map(Number);
      const wanted = text.trim() ? Number(text) : NaN;
      if (!(wanted >= values[0] && wanted <= values.at(-1))) return -1;
      const gaps = values.map((value) => Math.abs(value - wanted));
      return gaps.indexOf(Math.min(...gaps));
    },
  },
  SELECT: {
    text: (field) => field.selectedOptions[0].textContent,
    position: (field, text) => [...field.options].findIndex((option) => option.textContent === text),
  },
  BUTTON: {
    text: (field) => field.value,
    position: (field, text) => (/^\d+$/.test(text) && +text < +field.dataset.count ? +text : -1),
  },
};

const textOf = (field) => KINDS[field.tagName].text(field);

export class Controls {
  // `onMove` hears each step of a drag, and `onRest` each finished choice. An arrow key on a
  // slider is such a step if `keysDrag`.
  constructor(root, { onMove, onRest, keysDrag }) {
    this.name = root.dataset.name;
    this.fields = [...root.querySelectorAll(".explorer-controls [name]")];
    this.reset = root.querySelector(".explorer-reset");
    this.defaults = this.#json((field) => field.dataset.start);
    for (const field of this.fields) {
      let byKey = false;
      field.disabled = false;
      field.addEventListener("keydown", () => (byKey = keysDrag && field.type === "range"));
      field.addEventListener("keyup", () => (byKey = false));
      field.addEventListener("input", onMove);
      field.addEventListener("change", () => byKey || onRest());
      if (field.tagName === "BUTTON") {
        field.addEventListener("click", () => {
          field.value = (+field.value + 1) % field.dataset.count;
          onRest();
        });
      }
    }
    this.reset.addEventListener("click", (event) => {
      event.preventDefault();
      this.positions = this.defaults;
      onRest();
      this.fields[0].focus({ preventScroll: true });
    });
  }

  #json(position) {
    return JSON.stringify(Object.fromEntries(this.fields.map((field) => [field.name, +position(field)])));
  }

  // As JSON, which Python reads and === compares.
  get positions() {
    return this.#json((field) => field.value);
  }

  set positions(json) {
    const positions = JSON.parse(json);
    for (const field of this.fields) field.value = positions[field.name];
  }

  get moved() {
    return this.positions !== this.defaults;
  }

  readAddress() {
    const query = new URLSearchParams(location.search);
    for (const field of this.fields) {
      const text = query.get(`${this.name}.${field.name}`);
      const position = text === null ? -1 : KINDS[field.tagName].position(field, text);
      field.value = position >= 0 ? position : field.dataset.start;
    }
  }

  writeAddress() {
    const url = new URL(location);
    for (const field of this.fields) {
      const key = `${this.name}.${field.name}`;
      if (field.value === field.dataset.start) url.searchParams.delete(key);
      else url.searchParams.set(key, textOf(field));
    }
    if (url.href !== location.href) history.replaceState(history.state, "", url);
  }

  label() {
    for (const field of this.fields) {
      const text = textOf(field);
      const output = field.parentElement.querySelector("output");
      if (output && output.value !== text) output.value = text;
      if (field.type === "range") field.setAttribute("aria-valuetext", text);
    }
    this.reset.hidden = !this.moved;
  }

  disable() {
    for (const field of this.fields) field.disabled = true;
    this.reset.hidden = true;
  }
}
