// Wakes the explorers of a page, and keeps them in step with its address.
import { Explorer } from "./explorer.js";

const explorers = [...document.querySelectorAll(".explorer")].map((root) => new Explorer(root));

// Back and Forward, within the page and out of the browser's cache of pages.
const followAddress = () => explorers.forEach((explorer) => explorer.followAddress());
addEventListener("popstate", followAddress);
addEventListener("pageshow", (event) => event.persisted && followAddress());

// A link to an explorer's settings opens at that explorer, once the maths above it has its height.
const linked = explorers.find((explorer) => explorer.controls.moved);
if (linked && !location.hash && performance.getEntriesByType("navigation")[0]?.type === "navigate") {
  addEventListener("load", async () => {
    await window.MathJax?.startup?.promise;
    linked.root.scrollIntoView({ block: "center", behavior: "instant" });
  });
}
