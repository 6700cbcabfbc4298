// Starts Python, with NumPy and the book's library, inside a worker.

async function get(path, cache) {
  const response = await fetch(new URL(path, import.meta.url), { cache });
  if (!response.ok) throw new Error(`${path}: ${response.status}`);
  return response;
}

const bytes = async (path, cache) => new Uint8Array(await (await get(path, cache)).arrayBuffer());

// Pyodide only logs a failure to get its WebAssembly, and then waits for ever.
function failureToInstantiate() {
  const { promise, reject } = Promise.withResolvers();
  const instantiate = WebAssembly.instantiateStreaming;
  WebAssembly.instantiateStreaming = (...args) =>
    instantiate(...args).catch((error) => {
      reject(error);
      throw error;
    });
  return promise;
}

async function load(module) {
  // The two files that change with the book are checked afresh; the others carry a version.
  const sources = await (await get("python.json", "no-cache")).json();
  const indexURL = new URL(sources.pyodide, import.meta.url).href;
  const [python, library, numpy] = await Promise.all([
    import(`${indexURL}pyodide.mjs`).then(({ loadPyodide }) => loadPyodide({ indexURL })),
    bytes("initlab.zip", "no-cache"),
    bytes(sources.numpy),
  ]);
  const extractDir = python.runPython("import site; site.getsitepackages()[0]");
  python.unpackArchive(numpy, "zip", { extractDir });
  python.FS.writeFile("/initlab.zip", library);
  python.runPython("import sys; sys.path.append('/initlab.zip')");
  return python.pyimport(module);
}

// Gives the named module of the library, or fails if Python cannot start.
export const start = (module) => Promise.race([failureToInstantiate(), load(module)]);
