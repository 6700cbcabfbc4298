// Lists what is wrong with an explorer on this screen, as each of its sliders goes to an end.
async (root) => {
  const faults = [];
  const box = (element) => element.getBoundingClientRect();
  const gap = (a, b) => Math.max(a.left - b.right, b.left - a.right, a.top - b.bottom, b.top - a.bottom);

  function expectInSight(part, least) {
    const { top, bottom, height } = box(root.querySelector(part));
    const header = box(document.querySelector(".bd-header-article")).bottom;
    const share = (Math.min(bottom, innerHeight) - Math.max(top, header)) / height;
    if (share < least) faults.push(`only ${share.toFixed(2)} of ${part} is in sight`);
  }

  // A label's box is taller than its letters, so it may share or lose a few pixels.
  function expectLegibleLabels() {
    const frame = box(root.querySelector("svg"));
    const labels = [...root.querySelectorAll("text")].map((text) => ({ text, at: box(text) }));
    for (const { text, at } of labels) {
      const { a, b, c, d } = text.getScreenCTM();
      const size = parseFloat(getComputedStyle(text).fontSize) * Math.min(Math.hypot(a, b), Math.hypot(c, d));
      const out = Math.max(frame.left - at.left, at.right - frame.right, frame.top - at.top, at.bottom - frame.bottom);
      const neighbours = labels.filter((other) => other.text !== text && other.text.parentNode === text.parentNode);
      if (size < 10) faults.push(`“${text.textContent}” is ${size.toFixed(1)} px high`);
      if (out > 3) faults.push(`“${text.textContent}” is clipped`);
      if (neighbours.some((other) => gap(at, other.at) < -5)) faults.push(`“${text.textContent}” is overlapped`);
    }
  }

  const caughtUp = () =>
    new Promise((resolve) => {
      new MutationObserver(() => root.ariaBusy === "false" && resolve()).observe(root, { attributes: true });
    });

  expectLegibleLabels();
  for (const [index, slider] of root.querySelectorAll("input").entries()) {
    slider.scrollIntoView({ block: "start", behavior: "instant" });
    expectInSight(".readout", 0.99);
    slider.scrollIntoView({ block: "end", behavior: "instant" });
    expectInSight("svg", 0.75);
    if (index && root.querySelector("progress")) continue; // one training run is enough
    const before = box(slider);
    slider.value = +slider.value ? 0 : slider.max;
    slider.dispatchEvent(new Event("change"));
    await caughtUp();
    const jump = Math.max(...["top", "left", "right"].map((side) => Math.abs(box(slider)[side] - before[side])));
    if (jump > 1) faults.push(`${slider.name} jumped ${jump} px`);
    expectInSight(".readout", 0.99);
    expectLegibleLabels();
  }
  return [...new Set(faults)];
}
