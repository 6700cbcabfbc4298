// Pictures that the build drew, by booksite/explorers/ready_made.py.

// Resolves to a function from positions, as JSON, to their picture, if there is one.
export async function fetchPictures(file) {
  const response = await fetch(new URL(file, import.meta.url), { cache: "no-cache" });
  if (!response.ok) throw new Error(`${file}: ${response.status}`);
  const pictures = await new Response(response.body.pipeThrough(new DecompressionStream("gzip"))).json();
  return (positions) => pictures[Object.values(JSON.parse(positions)).join(" ")];
}
