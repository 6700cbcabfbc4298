// Wakes the exercises of a page: their buttons, their stored code, and the Python that runs it.
// A classic script, because a browser refuses modules from file:// and the page must say why.
(() => {
  "use strict";

  const WORKER = new URL("worker.js", document.currentScript.src);
  const BOOK = new URL("../..", WORKER).pathname; // two books on one host keep their code apart
  const PATIENCE_MS = { loading: 30_000, running: 5_000 };
  const NOTES = {
    loading: "Loading Python…",
    running: "Running…",
    stopped: "Stopped. Your code is still here.",
    crashed: "Your code brought Python down. The next run gets a fresh one.",
    failed: "Python did not load. Check your connection and press Run again, or use this chapter's notebook.",
    file: "Browsers cannot run Python from a file:// page. Serve the book with “make book”, or use this chapter's notebook.",
    unsaved: "This browser is not keeping your code, so copy it before you leave the page.",
  };
  const SLOW = {
    loading: "Python is slow to arrive. Keep waiting, or check your connection.",
    running: "Still running. If it is an endless loop, press Stop.",
  };

  // One worker serves the page's exercises, one at a time, until a run is stopped or spoils it.
  const python = {
    worker: null,
    client: null,
    hasFailed: false,

    load() {
      if (this.worker) return;
      this.worker = new Worker(WORKER, { type: "module" });
      this.worker.onerror = () => this.end("failed");
      this.worker.onmessage = ({ data }) => this.hear(data);
    },

    run(client) {
      if (this.client) this.end("stopped");
      this.client = client;
      client.say("loading");
      this.load();
      this.worker.postMessage({ name: client.name, code: client.editor.code });
    },

    hear({ started, printed, verdict, spoiled, crashed, fatal }) {
      if (started) this.client?.say("running");
      if (printed) this.client?.print(printed);
      if (crashed || fatal) {
        console.error("The exercises' Python failed:", crashed || fatal);
        this.end(fatal ? "failed" : "crashed");
      }
      if (verdict) {
        this.client?.judge(verdict);
        this.client = null;
        if (spoiled) this.end();
      }
    },

    end(reason) {
      this.worker?.terminate();
      this.client?.say(reason);
      this.worker = this.client = null;
      this.hasFailed = reason === "failed";
    },
  };

  const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });

  class Exercise {
    constructor(root) {
      this.root = root;
      this.area = root.querySelector("textarea");
      this.name = this.area.name;
      this.starter = this.area.defaultValue;
      this.key = `starting-weights ${BOOK} ${this.name}`;
      this.verdict = root.querySelector(".turn-verdict");
      this.printed = root.querySelector(".turn-printed");
      this.buttons = Object.fromEntries([...root.querySelectorAll(".turn-buttons button")].map((b) => [b.name, b]));
    }

    wake() {
      this.editor = new PythonEditor(this.area, {
        onRun: () => this.run(),
        onChange: () => {
          if (!python.hasFailed) python.load(); // so that it is ready by the time the answer is
          this.save();
        },
      });
      this.buttons.run.onclick = () => this.run();
      this.buttons.stop.onclick = () => python.end("stopped");
      this.buttons.again.onclick = () => this.swapFor(this.starter);
      this.buttons.back.onclick = () => this.swapFor(this.shelved);
      addEventListener("storage", (event) => event.key === this.key && this.restore()); // another tab
      this.restore();
      this.say("idle");
      this.root.querySelector(".turn-editor").hidden = false;
      this.root.querySelector(".turn-starter").hidden = true;
    }

    run() {
      this.print(null);
      python.run(this);
    }

    // The reader's own code is shelved, never dropped.
    swapFor(code) {
      if (code === this.editor.code) return;
      if (python.client === this) python.end("stopped");
      this.shelved = this.editor.code === this.starter ? null : this.editor.code;
      this.editor.code = code;
      this.print(null);
      this.say("idle");
      if (!this.shelved) this.buttons.again.focus();
      this.save();
    }

    restore() {
      let stored;
      try {
        stored = JSON.parse(localStorage.getItem(this.key));
      } catch {
        // `save` tells the reader, once there is something to lose
      }
      this.editor.code = typeof stored?.code === "string" ? stored.code : this.starter;
      this.shelved = typeof stored?.shelved === "string" ? stored.shelved : null;
      this.buttons.back.hidden = !this.shelved;
    }

    save() {
      const code = this.editor.code === this.starter ? null : this.editor.code;
      this.buttons.back.hidden = !this.shelved;
      if (this.root.dataset.state !== "idle") this.root.dataset.edited = "";
      try {
        localStorage.setItem(this.key, JSON.stringify({ code, shelved: this.shelved }));
      } catch {
        if (this.warning) return;
        this.warning = Object.assign(element("p", NOTES.unsaved), { className: "turn-unsaved", role: "alert" });
        this.root.querySelector(".turn-editor").append(this.warning);
      }
    }

    print(text) {
      this.printed.textContent = text === null ? "" : this.printed.textContent + text;
      this.printed.hidden = text === null;
    }

    judge({ passed, lead, words, error }) {
      this.say(passed ? "right" : "wrong");
      const sentence = element("p");
      const parts = words.split("`").map((part, i) => (i % 2 ? element("code", part) : part));
      sentence.append(element("strong", lead), " ", ...parts);
      this.verdict.replaceChildren(sentence, ...(error ? [element("pre", error)] : []));
    }

    say(state) {
      const busy = state in PATIENCE_MS;
      this.root.dataset.state = state;
      delete this.root.dataset.edited;
      this.verdict.textContent = NOTES[state] ?? "";
      if (!busy && document.activeElement === this.buttons.stop) this.buttons.run.focus();
      this.buttons.stop.disabled = !busy;
      clearTimeout(this.timer);
      if (busy) this.timer = setTimeout(() => (this.verdict.textContent = SLOW[state]), PATIENCE_MS[state]);
    }
  }

  for (const root of document.querySelectorAll(".turn")) {
    const exercise = new Exercise(root);
    if (location.protocol === "file:") exercise.say("file");
    else exercise.wake();
  }
})();
