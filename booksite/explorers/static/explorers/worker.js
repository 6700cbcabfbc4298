// Runs the explorers' Python functions, away from the page's thread.
// In:  {id, name, positions}. Without positions it only prepares the explorer.
// Out: {id, progress}, then {id, html} or {id, error}; or {fatal} if Python cannot start.

import { start } from "./python.js";

const started = start("initlab.explorers.toolkit.browser");
started.catch((error) => postMessage({ fatal: String(error) }));

onmessage = async ({ data: { id, name, positions } }) => {
  const browser = await started.catch(() => null);
  if (!browser) return;
  try {
    if (!positions) browser.prepare(name);
    const html = positions && browser.draw(name, positions, (progress) => postMessage({ id, progress }));
    postMessage({ id, html });
  } catch (error) {
    console.error(error);
    postMessage({ id, error: error.message.trim().split("\n").at(-1) });
  }
};
