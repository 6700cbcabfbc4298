// Makes a textarea indent Python. Every edit goes through the browser's own, so that Undo works.
class PythonEditor {
  static INDENT = "    ";

  constructor(area, { onChange, onRun }) {
    this.area = area;
    this.typing = false; // Tab indents only then, so someone tabbing through the page passes by
    area.addEventListener("pointerdown", () => (this.typing = true));
    area.addEventListener("blur", () => (this.typing = false));
    area.addEventListener("input", () => {
      this.typing = document.activeElement === area;
      this.fit();
      onChange();
    });
    area.addEventListener("keydown", (event) => this.press(event, onRun));
    area.addEventListener("beforeinput", (event) => this.type(event)); // phones send no keys
  }

  get code() {
    return this.area.value;
  }

  set code(text) {
    this.area.value = text;
    this.fit();
  }

  // For browsers without `field-sizing`.
  fit() {
    this.area.rows = this.code.split("\n").length;
  }

  press(event, onRun) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey || event.shiftKey)) {
      event.preventDefault();
      onRun();
    } else if (event.key === "Escape") {
      this.typing = false;
    } else if (event.key === "Tab" && this.typing && !event.ctrlKey && !event.altKey && !event.metaKey) {
      event.preventDefault();
      this.shift(event.shiftKey ? (line) => line.replace(/^ {1,4}/, "") : (line) => PythonEditor.INDENT + line);
    }
  }

  type(event) {
    const { selectionStart: start, selectionEnd: end } = this.area;
    const before = this.code.slice(this.lineStart(start), start);
    if (event.inputType === "insertLineBreak") {
      event.preventDefault();
      const deeper = /^[^#]*[:([{]\s*(#.*)?$/.test(before) ? PythonEditor.INDENT : "";
      this.replace(start, end, `\n${before.match(/^[ \t]*/)[0]}${deeper}`);
    } else if (event.inputType === "deleteContentBackward" && start === end && /^( {4})+$/.test(before)) {
      this.area.setSelectionRange(start - PythonEditor.INDENT.length, end);
    }
  }

  // Changes each line that the selection touches.
  shift(change) {
    const { selectionStart: start, selectionEnd: end } = this.area;
    const from = this.lineStart(start);
    const to = `${this.code}\n`.indexOf("\n", Math.max(start, end - 1));
    const old = this.code.slice(from, to);
    const text = old.split("\n").map(change).join("\n");
    if (text === old) return;
    this.replace(from, to, text);
    const caret = Math.max(from, start + text.length - old.length);
    if (start === end) this.area.setSelectionRange(caret, caret);
    else this.area.setSelectionRange(from, from + text.length);
  }

  lineStart(position) {
    return this.code.slice(0, position).lastIndexOf("\n") + 1;
  }

  replace(from, to, text) {
    this.area.setSelectionRange(from, to);
    document.execCommand(text ? "insertText" : "delete", false, text);
  }
}
