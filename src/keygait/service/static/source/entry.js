// The text in one field, and where each of its characters came from.

/** Origins other than a keystroke, which is `{ stroke, helpers }`. */
export const EARLIER = { kind: "earlier" };
export const PASTED = { kind: "pasted" };
export const REPEATED = { kind: "repeated" };
export const FORMATTING = { kind: "formatting" };

export class Entry {
  deleted = 0;

  constructor(text) {
    this.text = text;
    // One for each UTF-16 unit of the text.
    this.origins = Array(text.length).fill(EARLIER);
  }

  /**
   * The one replacement that turns the entry's text into `text`. Where repeated characters leave
   * its place in doubt, it ends at `caret`, and it inserts no less than `data`.
   */
  changeTo(text, { caret, data } = {}) {
    const old = this.text;
    const known = data && text.includes(data) ? data.length : 0;
    const most = Math.min(old.length, text.length - known);
    const shared = (limit, same) => {
      let count = 0;
      while (count < limit && same(count)) count += 1;
      return count;
    };
    const before = (limit) => shared(limit, (at) => old.charCodeAt(at) === text.charCodeAt(at));
    const after = (limit) => shared(limit, (at) => old.at(-1 - at) === text.at(-1 - at));
    const hasCaret = Number.isInteger(caret);
    let tail = hasCaret ? after(Math.min(most, text.length - caret)) : 0;
    const start = before(most - tail);
    if (!hasCaret) tail = after(most - start);
    const [removed, inserted] = [old, text].map((whole) => whole.slice(start, whole.length - tail));
    return { text, start, removed, inserted };
  }

  /** Applies a change whose inserted characters share one origin. Returns the origins removed. */
  replace(change, origin) {
    return this.#splice(change, Array(change.inserted.length).fill(origin));
  }

  /** Applies the page's own tidying, such as lower case or a mask, which keeps what was typed. */
  reformat(change) {
    const { start, removed, inserted } = change;
    let next = 0;
    const origins = inserted.split("").map((character, index) => {
      if (removed.length === inserted.length) return this.origins[start + index];
      const found = removed.indexOf(character, next);
      if (found < 0) return FORMATTING;
      next = found + 1;
      return this.origins[start + found];
    });
    this.#splice(change, origins);
  }

  #splice({ text, start, removed }, origins) {
    const [old, end] = [this.origins, start + removed.length];
    this.origins = old.slice(0, start).concat(origins, old.slice(end));
    this.text = text;
    return old.slice(start, end);
  }

  /** Forgets the keystrokes, which have gone into a sample. */
  restart() {
    this.origins = this.origins.map(() => EARLIER);
    this.deleted = 0;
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
