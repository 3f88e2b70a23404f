// Looks inserted text up in what the fields have held before, so that moves and undo need no cases.
// A source is `{ entry, before, position }`: a place in an entry's text just before one of its
// changes, or in its present text. A passage from an earlier sitting has the source `{ cut }`.

// Unrelated texts share phrases, so a part of an insertion must be this long to count as a copy.
const PASSAGE = 32;
// When the text is known to be the document's own, a syllable is enough.
const SYLLABLE = 3;
export const SHORTEST_CUT = 16;

/**
 * Splits `change.inserted` into pieces `{ length, source }`, with no source for new text.
 * `entries` starts with the one that changed, whose whole new text is `text`. `isOwn` says that the
 * change only reorders or restores, and `isCopy` that a person pasted or dropped it.
 */
export function findSources(change, text, { entries, cuts, isOwn, isCopy }) {
  const { inserted } = change;
  const [core, offset] = [inserted.trim(), inserted.length - inserted.trimStart().length];
  const size = isOwn ? SYLLABLE : PASSAGE;
  const starts = new Map();
  for (let at = inserted.length - size; at >= 0; at -= 1) starts.set(inserted.substr(at, size), at);
  const matches = [];
  let whole;
  for (const entry of entries) {
    const now = { entry, text: entry.text, from: 0, to: entry.text.length };
    matches.push(...passagesIn(now, inserted, starts, size));
    for (const version of earlierVersions(entry)) {
      if (entry === entries[0] && version.text === text) {
        return [{ length: inserted.length, source: sourceAt(version, change.start) }];
      }
      if (isOwn || isCopy || core.length > SYLLABLE) whole ??= wholeIn(version, core, offset);
      if (!whole) matches.push(...passagesIn(version, inserted, starts, size));
    }
    if (isOwn || isCopy) whole ??= wholeIn(now, core, offset);
  }
  const isSame = ([, , length, hash]) => length === core.length && hash === hashOf(core);
  const cut = !whole && cuts.findLast(isSame);
  if (cut) whole = { offset, length: core.length, source: { cut, position: cut[1] } };
  return cover(inserted.length, whole ? [whole] : matches);
}

/** FNV-1a, by which a later sitting knows a passage that was cut, without its text. */
export function hashOf(text) {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at += 1)
    hash = Math.imul(hash ^ text.charCodeAt(at), 16777619);
  return hash >>> 0;
}

/** The entry's earlier texts, latest first. Only around `from` to `to` does one differ from the next. */
function* earlierVersions(entry) {
  const { history } = entry;
  const continues = (last, next) =>
    last && !last.removed && !next.removed && last.position + last.inserted === next.position;
  let { text } = entry;
  for (let at = history.length - 1; at >= 0; at -= 1) {
    let { inserted } = history[at];
    // A run of typing is taken back in one step.
    while (continues(history[at - 1], history[at])) inserted += history[--at].inserted;
    const { position, removed } = history[at];
    text = text.slice(0, position) + removed + text.slice(position + inserted);
    yield { entry, before: history[at], text, from: position, to: position + removed.length };
  }
}

function sourceAt({ entry, before }, position) {
  return { entry, before, position };
}

function wholeIn(version, core, offset) {
  const from = Math.max(0, version.from - core.length + 1);
  const found = core ? version.text.slice(from, version.to + core.length - 1).indexOf(core) : -1;
  if (found < 0) return undefined;
  return { offset, length: core.length, source: sourceAt(version, from + found) };
}

/** Each stretch of `size` or more that the version shares with `inserted`, at its full length. */
function* passagesIn(version, inserted, starts, size) {
  const { text, from, to } = version;
  for (let at = Math.max(0, from - size + 1); starts.size && at < to; at += 1) {
    const start = starts.get(text.substr(at, size));
    if (start === undefined) continue;
    let [back, on] = [0, size];
    while (back < start && inserted[start - back - 1] === text[at - back - 1]) back += 1;
    while (start + on < inserted.length && inserted[start + on] === text[at + on]) on += 1;
    yield { offset: start - back, length: back + on, source: sourceAt(version, at - back) };
    at += on - size;
  }
}

/** Gives each character to the longest match that holds it. */
function cover(length, matches) {
  const owners = Array(length).fill(null);
  for (const match of matches.sort((a, b) => b.length - a.length)) {
    for (let at = match.offset; at < match.offset + match.length; at += 1) owners[at] ??= match;
  }
  const pieces = [];
  owners.forEach((match, at) => {
    if (at && match === owners[at - 1]) return void (pieces.at(-1).length += 1);
    const source = match && {
      ...match.source,
      position: match.source.position + at - match.offset,
    };
    pieces.push({ length: 1, source });
  });
  return pieces;
}
