// After a jump within the page, the theme would leave a phone's drawer of contents open over it.

for (const drawer of document.querySelectorAll("dialog[id$='-sidebar-modal']")) {
  drawer.addEventListener("click", ({ target }) => target.closest("a[href]") && drawer.close());
}
