// After each key press or menu choice in `box`, `box.redrawn` resolves to the milliseconds until a new picture is painted.
(box) => {
  const picture = () => box.querySelector(".initlab-picture svg, .jp-RenderedImage img");
  const timeRedraw = (event) => {
    const before = picture();
    box.redrawn = new Promise((resolve, reject) => {
      const observer = new MutationObserver(() => {
        if (!picture() || picture() === before) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - event.timeStamp)));
      });
      observer.observe(box, { childList: true, subtree: true });
      setTimeout(() => reject(new Error("the picture did not change")), 30_000);
    });
  };
  box.addEventListener("keydown", timeRedraw, { capture: true });
  box.addEventListener("input", (event) => event.target.matches("select") && timeRedraw(event), { capture: true });
}
