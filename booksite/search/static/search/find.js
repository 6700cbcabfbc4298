// The sections of the book that answer a query, best first.

import * as pagefind from "../../pagefind/pagefind.js";
import { corrected, wordsOf } from "./words.js";

const EXCERPT = 32; // words
const vocabulary = await (await fetch(new URL("../../pagefind/vocabulary.json", import.meta.url))).json();
await pagefind.options({
  ranking: { pageLength: 0.3, metaWeights: { words: 30, title: 6, minor: 1, chapter: 0.5 } },
});

/** Each result has `load()`. If no section has all the words, `partial` ones have some. */
export async function find(query) {
  const typed = wordsOf(query);
  const words = (await Promise.all(typed.map(inTheBook))).filter(Boolean);
  const { results } = await pagefind.search(words.join(" "));
  const found = results.length ? results : await withSomeOf(words);
  return {
    partial: !results.length || words.length < typed.length,
    results: found.map((result) => ({ load: () => describe(result, words) })),
  };
}

/** Pagefind would shorten an unknown word until it matched, and find "Ba" for "banana". */
async function inTheBook(word) {
  const begins = vocabulary.some((known) => known.startsWith(word));
  const hasItsStem = async () => (await pagefind.search(`"${word}"`)).results.length;
  return begins || (await hasItsStem()) ? word : corrected(word, vocabulary);
}

async function withSomeOf(words) {
  const searches = await Promise.all(words.map((word) => pagefind.search(word)));
  const bySection = Map.groupBy(searches.flatMap(({ results }) => results), ({ id }) => id);
  const total = (hits) => hits.reduce((sum, { score }) => sum + score, 0) * hits.length;
  return [...bySection.values()].sort((a, b) => total(b) - total(a)).map(([first]) => first);
}

/** A result's heading and address, and an excerpt from the passage with most of the words. */
async function describe(result, words) {
  const { raw_url, meta, content, anchors } = await result.data();
  const text = content.split(/\s+/).map((word, at) => ({ word, hit: result.words.includes(at) }));
  const [section, ...starts] = anchors;
  // How many of the words some text has. Those typed first break a tie.
  const countIn = (parts) => {
    const joined = parts.join(" ").toLowerCase();
    return words.reduce((sum, word, i) => sum + joined.includes(word.slice(0, 4)) * (1 - i / 1000), 0);
  };
  const passages = starts.map(({ id, location }, i) => {
    const marked = text.slice(location, starts[i + 1]?.location);
    return { id, marked, matches: countIn(marked.map(({ word, hit }) => (hit ? word : ""))) };
  });
  const [best] = passages.toSorted((a, b) => b.matches - a.matches);
  const title = meta.minor ?? meta.title;
  // A section that is about the words is read from its start.
  const isAboutThem = countIn([title, meta.words]) >= (best?.matches ?? 0);
  return {
    title,
    chapter: meta.chapter,
    page: raw_url.replace(/^\/(.*)\/\d+\.html$/, "$1.html"),
    anchor: isAboutThem ? section.id : best.id,
    excerpt: aroundFirstHit(best?.marked ?? []),
  };
}

function aroundFirstHit(marked) {
  const first = marked.findIndex(({ hit }) => hit);
  const start = Math.max(0, Math.min(first - 8, marked.length - EXCERPT));
  const dots = (isCut) => (isCut ? [{ word: "…" }] : []);
  return [...dots(start > 0), ...marked.slice(start, start + EXCERPT), ...dots(start + EXCERPT < marked.length)];
}
