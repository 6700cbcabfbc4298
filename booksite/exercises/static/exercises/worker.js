// Runs the reader's code in a Python of its own, which the page can end without touching the sliders'.
// In:  {name, code}.
// Out: {started}, any number of {printed}, then {verdict, spoiled} or {crashed}; or {fatal} if Python cannot start.

import { start } from "../explorers/python.js";

const started = start("initlab.exercises.browser").then((browser) => ({ browser, isUnchanged: browser.watch() }));
started.catch((error) => postMessage({ fatal: String(error) }));

onmessage = async ({ data: { name, code } }) => {
  const python = await started.catch(() => null);
  if (!python) return;
  postMessage({ started: true });
  try {
    const verdict = JSON.parse(python.browser.run(name, code, (printed) => postMessage({ printed })));
    postMessage({ verdict, spoiled: !python.isUnchanged() });
  } catch (error) {
    postMessage({ crashed: String(error) });
  }
};
