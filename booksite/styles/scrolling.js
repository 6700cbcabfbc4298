// Marks the sides on which a table, an equation or code is cut off, for scrolling.css.

addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  const scrollers = "pre, div:has(> table), mjx-container[display], p:has(.math)";
  for (const box of document.querySelectorAll(`.bd-article :is(${scrollers})`)) {
    const mark = () => {
      const scrolls = getComputedStyle(box).overflowX === "auto";
      const hidden = scrolls ? box.scrollWidth - box.clientWidth : 0;
      box.toggleAttribute("data-more-left", box.scrollLeft > 1);
      box.toggleAttribute("data-more-right", hidden - box.scrollLeft > 1);
    };
    box.addEventListener("scroll", mark);
    document.fonts.addEventListener("loadingdone", mark);
    new ResizeObserver(mark).observe(box);
  }
});
