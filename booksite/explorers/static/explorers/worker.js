// Runs the explorers' Python functions, away from the page's thread.
// In:  {id, name, positions}. Without positions it only prepares the explorer.
// Out: {id, progress}, then {id, html} or {id, error}; or {fatal} if Python cannot start.

import { start } from "./python.js";

const PROGRESS_MS = 150;

const started = start("initlab.explorers.toolkit.browser");
started.catch((error) => postMessage({ fatal: String(error) }));

// Each step of the bar repaints the page, which takes time from the training.
function reporter(id) {
  let last = -Infinity;
  return (progress) => {
    if (performance.now() - last < PROGRESS_MS) return;
    last = performance.now();
    postMessage({ id, progress });
  };
}

onmessage = async ({ data: { id, name, positions } }) => {
  const browser = await started.catch(() => null);
  if (!browser) return;
  try {
    if (!positions) browser.prepare(name);
    const html = positions && browser.draw(name, positions, reporter(id));
    postMessage({ id, html });
  } catch (error) {
    console.error(error);
    postMessage({ id, error: error.message.trim().split("\n").at(-1) });
  }
};
