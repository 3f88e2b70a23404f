// Finds what changed between two texts, and measures the change.

// What a page may add to a keystroke: a closing bracket, a bullet, a mask's punctuation.
export const TIDYING = 3;
const LONGEST_TIDIED = 64;

/**
 * The one replacement that turns `old` into `text`. Repeated characters can leave its place in
 * doubt. It then inserts `data` if it can, and ends at `caret` or where the `last` change ended.
 */
export function difference(old, text, { data, caret, last }) {
  const most = Math.min(old.length, text.length);
  let [prefix, suffix] = [0, 0];
  while (prefix < most && old.charCodeAt(prefix) === text.charCodeAt(prefix)) prefix += 1;
  const fromEnd = (whole) => whole.charCodeAt(whole.length - 1 - suffix);
  while (suffix < most && fromEnd(old) === fromEnd(text)) suffix += 1;
  const between = (start, tail) => {
    const [removed, inserted] = [old, text].map((whole) => whole.slice(start, whole.length - tail));
    return { start, removed, inserted };
  };
  const likelyTail = Math.max(0, Number.isInteger(caret) ? text.length - caret : old.length - last);
  const kept = text.length - (data?.length ?? 0);
  if (data && kept >= 0 && kept <= old.length) {
    const fits = (start) =>
      start >= Math.max(0, kept - suffix) && start <= prefix && text.startsWith(data, start);
    const start = [kept - likelyTail, text.indexOf(data, kept - suffix)].find(fits);
    if (start !== undefined) return between(start, kept - start);
  }
  const start = Math.min(prefix, most - Math.min(suffix, likelyTail));
  return between(start, Math.min(suffix, most - start));
}

/** Whether a change is short, and brings few characters that were not there. */
export function isSmall({ removed, inserted }) {
  return inserted.length <= LONGEST_TIDIED && surplus(removed, inserted) <= TIDYING;
}

/** Whether a change of any length only reorders characters, or alters their case or spacing. */
export function isRearrangement({ removed, inserted }) {
  return removed !== "" && Math.max(surplus(removed, inserted), surplus(inserted, removed)) === 0;
}

export function isBlank(text) {
  return !/[^\s\u200b\u2060]/.test(text);
}

/** How many characters of `after` are left once each of `before` has cancelled one like it. */
function surplus(before, after) {
  const visible = (text) => [...text.toLowerCase().replace(/[\s\u200b\u2060]/g, "")];
  const counts = new Map();
  for (const one of visible(before)) counts.set(one, (counts.get(one) ?? 0) + 1);
  const isNew = (one) => counts.set(one, (counts.get(one) ?? 0) - 1).get(one) < 0;
  return visible(after).filter(isNew).length;
}
