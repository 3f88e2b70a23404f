// The text in one field, and where each of its characters came from.

/** Origins other than a keystroke, which is `{ stroke, helpers }`. */
export const EARLIER = { kind: "earlier" };
export const PASTED = { kind: "pasted" };
export const REPEATED = { kind: "repeated" };
export const FORMATTING = { kind: "formatting" };

// The most edits that a sample may hold.
export const MAX_EDITS = 100_000;

export class Entry {
  /** `index` tells the field from the page's others, and is the same after a reload. */
  constructor(field, index, text) {
    [this.field, this.index] = [field, index];
    this.restart(text);
  }

  /** Forgets how the text came to be. */
  restart(text = this.text) {
    this.text = text;
    this.initialLength = text.length;
    // One for each UTF-16 unit of the text.
    this.origins = Array(text.length).fill(EARLIER);
    // The changes so far. Each holds what it removed, so that any earlier text can be rebuilt.
    this.history = [];
    this.deleted = 0;
  }

  /** Takes over from a field that holds the same text. */
  copy({ text, origins, deleted, editedAt, label }) {
    this.restart(text);
    Object.assign(this, { origins: [...origins], deleted, editedAt }, label && { label });
  }

  /** Puts characters with these origins in place of `change.removed`. */
  apply(change, origins) {
    change.lost = this.origins.slice(change.position, change.position + change.removed.length);
    this.origins = spliced(this.origins, change.position, change.removed.length, origins);
    this.history.push(change);
    if (this.history.length > MAX_EDITS) this.history.splice(0, MAX_EDITS / 2);
  }

  /** The origins of the text as it was just before a change, or as it is. */
  originsBefore(change) {
    let origins = [...this.origins];
    for (let at = this.history.length - 1; change && this.history[at + 1] !== change; at -= 1) {
      const { position, inserted, lost } = this.history[at];
      origins = spliced(origins, position, inserted, lost);
    }
    return origins;
  }

  /** The origins after the page's own tidying, such as lower case or a mask, which keeps them. */
  tidied({ start, removed, inserted }) {
    let next = 0;
    return inserted.split("").map((character, index) => {
      if (removed.length === inserted.length) return this.origins[start + index];
      const found = removed.indexOf(character, next);
      if (found < 0) return FORMATTING;
      next = found + 1;
      return this.origins[start + found];
    });
  }

  /** The origin of each character that the person put there. */
  characters() {
    const isSecondHalf = (index) => this.text.codePointAt(index - 1) > 0xffff;
    return this.origins.filter((origin, index) => origin !== FORMATTING && !isSecondHalf(index));
  }

  /** Why the text is not one keystroke a character, in order, or null if it is. */
  problem() {
    const origins = this.characters();
    if (!origins.length) return "empty";
    const untyped = [PASTED, REPEATED, EARLIER].find((origin) => origins.includes(origin));
    if (untyped) return untyped.kind;
    if (new Set(origins.map(({ stroke }) => stroke)).size < origins.length) return "composed";
    const isEarly = ({ stroke }, index) => stroke.press < origins[index - 1]?.stroke.press;
    return origins.some(isEarly) ? "out_of_order" : null;
  }

  summary() {
    const origins = this.characters();
    const count = (kind) => origins.filter((origin) => origin.kind === kind).length;
    return {
      characters: origins.length,
      typed: origins.filter(({ stroke }) => stroke).length,
      pasted: count(PASTED.kind),
      repeated: count(REPEATED.kind),
      deleted: this.deleted,
      problem: this.problem(),
    };
  }
}

// A call takes only so many arguments, so a long insertion makes a new array.
function spliced(items, start, count, added) {
  if (added.length > 1000) return items.slice(0, start).concat(added, items.slice(start + count));
  items.splice(start, count, ...added);
  return items;
}
