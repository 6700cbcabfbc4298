// Results under the theme's search field: in its dialog, or on search.html.
// Not a module, so that it can say why it does not work in a page opened from a file.
{
  const AT_ONCE = 10;
  const finder = new URL("find.js", document.currentScript.src);
  const root = new URL(document.documentElement.dataset.content_root, location);
  const onItsPage = document.querySelector(".bd-search-container form");
  const form = onItsPage ?? document.querySelector("#pst-search-dialog form");
  const dialog = form.closest("dialog");
  const input = form.elements.q;

  const make = (tag, properties, ...children) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  };
  const status = make("p", { role: "status" });
  const list = make("ol");
  const more = make("button", { type: "button", hidden: true }, "More results");
  const panel = make("div", { className: "search-results" }, status, list, more);
  form.after(panel);

  const item = ({ title, chapter, page, anchor, excerpt }) => {
    const url = new URL(`${page}#${anchor}`, root);
    const words = excerpt.flatMap(({ word, hit }) => [hit ? make("mark", {}, word) : word, " "]);
    const href = url.pathname === location.pathname ? url.hash : url; // keeps the sliders' values
    const heading = [make("strong", {}, title), " ", make("small", {}, title === chapter ? "" : chapter)];
    return make("li", {}, make("a", { href }, ...heading, make("span", {}, ...words)));
  };
  const items = (results) => Promise.all(results.map(async (result) => item(await result.load())));

  const summary = (query, { results, partial }) => {
    if (!results.length) return query.trim() && `Nothing found for “${query}”.`;
    if (partial) return `No section has all of “${query}”. These have some of it.`;
    return `${results.length} ${results.length > 1 ? "results" : "result"} for “${query}”`;
  };

  let waiting = [];
  const show = async (query) => {
    try {
      const found = await (await import(finder)).find(query);
      const first = await items(found.results.slice(0, AT_ONCE));
      if (query !== input.value) return; // the reader has typed on
      waiting = found.results.slice(AT_ONCE);
      status.textContent = summary(query, found);
      list.replaceChildren(...first);
      more.hidden = !waiting.length;
      panel.scrollTop = 0;
    } catch {
      status.textContent =
        location.protocol === "file:"
          ? "Search needs a web server. Run “make book” in the book’s folder."
          : "The search index could not be loaded. Reload the page to try again.";
    }
  };

  input.addEventListener("input", () => {
    show(input.value);
    if (onItsPage) history.replaceState(null, "", `?${new URLSearchParams({ q: input.value })}`);
  });
  more.addEventListener("click", async (event) => {
    event.stopPropagation(); // from the keyboard, the theme would take it for a click outside
    const next = await items(waiting.splice(0, AT_ONCE));
    list.append(...next);
    next[0]?.firstChild.focus();
    more.hidden = !waiting.length;
  });
  list.addEventListener("click", ({ target }) => target.closest("a") && dialog?.close());
  form.parentElement.addEventListener("keydown", (event) => {
    if (event.key === "Escape") dialog?.close();
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const stops = [input, ...panel.querySelectorAll("a, button:not([hidden])")];
    stops[stops.indexOf(document.activeElement) + step]?.focus();
  });

  if (onItsPage) {
    input.value = new URLSearchParams(location.search).get("q") ?? "";
    input.focus();
    show(input.value);
  }
}
