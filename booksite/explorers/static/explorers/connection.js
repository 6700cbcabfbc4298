// The page's end of worker.js. All its explorers share one worker, which starts when first asked.

const listeners = [];
let worker;

function giveUp(cause) {
  console.error("The explorers' Python did not load:", cause);
  worker?.terminate();
  for (const hear of listeners) hear({ fatal: true });
}

function start() {
  worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  worker.onerror = giveUp;
  worker.onmessage = ({ data }) => (data.fatal ? giveUp(data.fatal) : listeners[data.id](data));
}

// Returns the function that sends a request. Its answers go to `hear`.
export function connect(hear) {
  const id = listeners.push(hear) - 1;
  return (request) => {
    try {
      if (!worker) start();
      worker.postMessage({ id, ...request });
    } catch (error) {
      giveUp(error);
    }
  };
}
