// Turns the changes to the fields into edits to one document, which has a slot for each field that
// was changed. The slots follow one another in the order of their first changes, a line apart.

import { SHORTEST_CUT, hashOf } from "./sources.js";

const MAX_CUTS = 20;
// A crash loses the last seconds of a recording, and with them about this much typing at most.
const UNSAVED = 100;

export class Ledger {
  #edits = [];
  // Where each change's edit is in the whole list, and where its slot then began.
  #places = new WeakMap();

  /** Carries on from `count` earlier edits, which left slots `{ index, length }` and `cuts`. */
  constructor({ count, slots, cuts }) {
    Object.assign(this, { count, slots: slots.map((slot) => ({ ...slot })), cuts: [...cuts] });
  }

  add(change) {
    const { entry, time, position, removed, inserted, origin, source } = change;
    if (source?.entry && !source.before) this.join(source.entry, time);
    const slot = this.join(entry, time);
    const start = this.#startOf(slot);
    this.#places.set(change, [this.count, start]);
    const passage = removed.trim();
    if (passage.length >= SHORTEST_CUT) {
      const cut = [this.count, start + position + removed.indexOf(passage), passage.length];
      this.cuts = [...this.cuts, [...cut, hashOf(passage)]].slice(-MAX_CUTS);
    }
    const more = source ? this.#copyOf(source, origin) : { origin };
    this.#emit(slot, {
      time,
      position: start + position,
      deleted: removed.length,
      inserted,
      ...more,
    });
  }

  /** Gives an entry its slot, and accounts for the text that it started with. */
  join(entry, time) {
    const { index, initialLength } = entry;
    let slot = this.slots.find((one) => one.index === index);
    if (!slot) {
      const gap = this.slots.length ? 1 : 0;
      this.slots.push((slot = { index, length: -gap, entry }));
      const position = this.#startOf(slot) - gap;
      this.#emit(slot, {
        time,
        position,
        deleted: 0,
        inserted: gap + initialLength,
        origin: "given",
      });
    } else if (!slot.entry) {
      // The page has put back more or less text than the saved recording ended with.
      slot.entry = entry;
      const excess = initialLength - slot.length;
      const position = this.#startOf(slot) + Math.min(initialLength, slot.length);
      const [deleted, inserted] = [Math.max(0, -excess), Math.max(0, excess)];
      const origin = excess > UNSAVED ? "pasted" : "unknown";
      this.#emit(slot, { time, position, deleted, inserted, origin });
    }
    return slot;
  }

  /** Makes the edits so far account for `text()`, where fields have not been changed. */
  complete(entries, time) {
    for (const { index } of this.slots) {
      const missing = { index, initialLength: 0, text: "" };
      this.join(entries.find((entry) => entry.index === index) ?? missing, time);
    }
    if (this.slots.length) return;
    const shown = entries.filter(({ field }) => field.checkVisibility?.() !== false);
    for (const entry of shown.length ? shown : entries) if (entry.text) this.join(entry, time);
  }

  /** The edits that are new since the last call. */
  take() {
    return this.#edits.splice(0);
  }

  #copyOf({ entry, before, position, cut }, origin) {
    const now = () => [this.count, this.#startOf(this.join(entry))];
    const place = cut ? [cut[0], 0] : before ? this.#places.get(before) : now();
    // The source's field may have turned out to be secret.
    if (!place || place[0] > this.count) return { origin: "unknown" };
    return { origin, source: [this.count - place[0], place[1] + position] };
  }

  #startOf(slot) {
    const earlier = this.slots.slice(0, this.slots.indexOf(slot));
    return earlier.reduce((start, { length }) => start + length + 1, 0);
  }

  #emit(slot, edit) {
    if (!edit.deleted && !edit.inserted) return;
    slot.length += edit.inserted - edit.deleted;
    this.#edits.push(edit);
    this.count += 1;
  }
}
