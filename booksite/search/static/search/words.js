// From what a reader types to words that the book has.

// The book's spelling of words that have several.
const SPELLINGS = [
  [/(initial|normal|standard|parametr|parameter|regular|optim)is(?=[aei])/g, "$1iz"],
  [/\bcenter(ed)?\b/g, "centre"],
  [/[μµ]\s*p\b|\bmu[ -]p\b/g, "mup"],
  [/\b(warm)(up)\b|\b(batch|layer)(norm)(?:\dd)?\b/g, "$1$3 $2$4"],
  [/\b(batch|layer) normalization\b/g, "$1 norm"],
  [/\b(leaky)(relu)\b|\b(fine)(tun)/g, "$1$3 $2$4"],
  [/\b(pre|post)[ -]?(?:ln|norm)\b/g, "$1 norm"],
  [/\btorch\b/g, "pytorch"],
];
// Pagefind wants every word. These say nothing here, where all is about initializing weights.
const FILLER = new RegExp(
  "^(an?|and|are|by|can|do|does|for|how|i|in|is|it|my|of|on|or|should|the|to|use|using|versus|vs|" +
    "what|when|why|with|init|initiali[sz]\\w*|weights?|problem|neural|networks?)$",
);
const MOST_WORDS = 12;

export function wordsOf(query) {
  const spelled = SPELLINGS.reduce((text, rule) => text.replace(...rule), query.toLowerCase());
  const words = spelled.replace(/['’]s\b/g, "").match(/\d+\.\d+|[\p{L}\p{N}]+/gu) ?? [];
  const telling = words.filter((word) => !FILLER.test(word));
  return [...new Set(telling.length ? telling : words)].slice(0, MOST_WORDS);
}

/** The word in `vocabulary` with one letter added, dropped or changed, or two swapped. */
export function corrected(word, vocabulary) {
  if (word.length < 6) return undefined; // short words are all one slip apart
  return vocabulary.find((known) => {
    const at = [...word].findIndex((letter, i) => letter !== known[i]);
    const [typed, meant] = [word.slice(at), known.slice(at)];
    const swapped = typed[1] + typed[0] + typed.slice(2);
    return at > 0 && ([typed, typed.slice(1)].includes(meant.slice(1)) || [typed.slice(1), swapped].includes(meant));
  });
}
