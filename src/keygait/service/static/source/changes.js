// Follows the text in each field, and gives every change to it an origin.
// It compares texts, since rich editors cancel the browser's events and change the page themselves.

import { difference, isRearrangement } from "./difference.js";
import { EARLIER, Entry, PASTED, REPEATED } from "./entry.js";
import { BACKSPACE } from "./keycodes.js";
import { newOrigin, writtenOrigin } from "./origins.js";
import { knownSecret, markSecret } from "./secrets.js";
import { findSources } from "./sources.js";
import { Causes } from "./causes.js";

const HELPER_KEYS = ["Shift", "CapsLock", "AltGraph", "Dead"];

export class Changes {
  entries = new Map();
  /** The changes to all fields: `{ entry, time, position, removed, inserted, origin, source }`. */
  log = [];
  /** From earlier sittings: the passages that were cut, and the fields whose text may come back. */
  earlier = { cuts: [], slots: [] };
  // Keystrokes that wrote no character of their own, and helped to write the next.
  #helpers = [];
  #met = 0;
  #view;
  #texts;
  #isFixed;

  /** `isFixed(field)` says that a field must be typed afresh, so that no copy counts as its own. */
  constructor(view, texts, isFixed) {
    [this.#view, this.#texts, this.#isFixed] = [view, texts, isFixed];
    this.causes = new Causes(view, (field) => this.look(field));
  }

  keydown(field, event, stroke) {
    this.causes.keydown(field, event, stroke);
    if (stroke && !event.repeat && HELPER_KEYS.includes(event.key)) this.#helpers.push(stroke);
  }

  paste(field, event) {
    this.causes.paste(field, event);
    const { kind, data, time } = this.causes.of(field);
    if (kind !== "paste" || !this.#texts.isPartial(field)) return;
    const entry = this.entries.get(field);
    this.log.push({
      entry,
      time,
      position: 0,
      removed: "",
      inserted: data.length,
      origin: "pasted",
    });
  }

  /** Takes in what has changed. `input` is the event that has just reported an edit, if any. */
  look(field, input) {
    const text = this.#texts.of(field);
    if (!this.entries.has(field)) {
      this.entries.set(field, new Entry(field, this.#met++, input ? "" : text));
      this.#copyTwin(field, text);
    }
    const [entry, cause] = [this.entries.get(field), this.causes.of(field)];
    const isDirect = cause && !cause.spent;
    // Text can be replaced by the same text, which only the event shows.
    const isReported = input?.isTrusted && isDirect && field.matches("input, textarea");
    if (text === entry.text && !(isReported && cause.data)) return;
    if (!isDirect && this.#copyTwin(field, text)) return;
    if (!cause && !entry.history.length && this.#isStillLoading(entry)) return entry.restart(text);
    const latest = entry.history.at(-1);
    const last = latest ? latest.position + latest.inserted : entry.text.length;
    const data = isDirect ? cause.data : undefined;
    const caret = isReported ? field.selectionEnd : undefined;
    const change = difference(entry.text, text, { data, caret, last });
    const time = cause?.time ?? this.#view.performance.now();
    const origin = writtenOrigin(change, cause, this.causes.composition);
    if (this.#texts.isPartial(field) && !(cause && origin)) {
      return void entry.restart(text);
    }
    if (origin) this.#write(entry, change, cause, { time, origin });
    else this.#insert(entry, change, cause, { time, text });
    entry.text = text;
    if (isDirect) entry.editedAt = time;
    if (cause && change.inserted) cause.spent = true;
  }

  lookAround() {
    for (const field of this.entries.keys()) this.look(field);
  }

  // A page puts a draft back after a reload, and keeps a copy of an editor's HTML out of sight.
  #isStillLoading({ field, index }) {
    const isAwaited = this.earlier.slots.some((slot) => slot.index === index);
    return isAwaited || field.checkVisibility?.() === false;
  }

  /** Applies a deletion, or text that is being typed, composed or spoken. */
  #write(entry, change, cause, { time, origin }) {
    const { composition } = this.causes;
    const composing = cause?.kind === "composition";
    const key = cause?.stroke ?? (composing && (composition.stroke || composition.taps.at(-1)));
    const stroke = origin === "typed" && key && !key.dropped ? key : undefined;
    const written = cause?.kind === "repeat" ? REPEATED : stroke ? { stroke, helpers: [] } : PASTED;
    const isTidying = composing ? origin === "corrected" : cause?.spent;
    const origins = isTidying ? entry.tidied(change) : Array(change.inserted.length).fill(written);
    const applied = this.#apply(entry, change.start, change.removed, origins, { time, origin });
    if (composing) noteSpeech(composition, applied);
    if (isTidying && change.inserted) return;
    const typed = applied.lost.filter((lost) => lost.stroke);
    if (composing && stroke && cause.stroke?.key !== BACKSPACE) {
      // Converting a composition removes the letters, but their keys wrote the result.
      this.#helpers.push(...new Set(typed.flatMap((old) => [old.stroke, ...old.helpers])));
    } else {
      entry.deleted += typed.length;
    }
    if (written.stroke && change.inserted) written.helpers = this.#helpers.splice(0);
    else if (!composing && cause?.kind !== "key") this.#helpers = [];
  }

  /** Applies text that was not written now, piece by piece as it is found in the document or new. */
  #insert(entry, change, cause, { time, text }) {
    const isCopy = ["paste", "move"].includes(cause?.kind);
    const isRearranged = cause?.kind !== "paste" && isRearrangement(change);
    const isOwn = isRearranged || ["move", "undo"].includes(cause?.kind);
    const others = [...this.entries.values()].filter((one) => one !== entry && this.#isOpen(one));
    const search = { entries: [entry, ...others], cuts: this.earlier.cuts, isOwn, isCopy };
    const pieces = this.#isOpen(entry)
      ? findSources(change, text, search)
      : [{ length: change.inserted.length }];
    // A script that adds one letter at a time looks at first as if it corrected a word.
    const latest = entry.history.at(-1);
    const goesOn =
      latest?.isUncaused &&
      !isCopy &&
      !change.removed &&
      latest.position + latest.inserted === change.start;
    if (goesOn && latest.origin === "corrected" && !latest.removed) latest.origin = "pasted";
    const originsOf = copiedOrigins(cause);
    const steps = splitChange(entry, change, pieces).map((step) => {
      const { source, inserted, removed } = step;
      const isIsolated = Boolean(removed) || (entry.text !== "" && !goesOn);
      let origin = isCopy || !source?.before ? "moved" : "restored";
      if (!source) origin = isRearranged ? "corrected" : newOrigin(step, cause, isIsolated);
      const unit = ["pasted", "suggested"].includes(origin) ? PASTED : EARLIER;
      const origins = source
        ? originsOf(source, inserted.length)
        : Array(inserted.length).fill(unit);
      return { ...step, origin, origins };
    });
    let first;
    for (const { position, removed, origins, origin, source } of steps) {
      const more = { time, origin, source, isUncaused: !cause?.stroke && !isCopy };
      const applied = this.#apply(entry, position, removed, origins, more);
      first ??= applied;
      if (source?.entry === entry) source.before ??= first;
      const count = (units) => units.filter(({ stroke }) => stroke).length;
      entry.deleted = Math.max(0, entry.deleted + count(applied.lost) - count(origins));
    }
    this.#helpers = [];
  }

  #apply(entry, position, removed, origins, more) {
    const change = { entry, position, removed, inserted: origins.length, ...more };
    entry.apply(change, origins);
    this.log.push(change);
    return change;
  }

  #isOpen({ field }) {
    return !knownSecret(field) && !this.#isFixed(field);
  }

  // Some "show password" buttons copy the text to a second field, and hide or remove the first.
  #copyTwin(field, text) {
    const isTwin = ([other, entry]) =>
      other !== field && entry.text === text && (knownSecret(other) || knownSecret(field));
    const [other, twin] = (text && [...this.entries].find(isTwin)) || [];
    if (!twin) return false;
    [field, other].forEach(markSecret);
    this.entries.get(field).copy(twin);
    return true;
  }
}

/** A keyless composition's first letter looks like a tap, until whole words follow it. */
function noteSpeech({ changes, taps }, change) {
  changes.push(change);
  if (change.origin !== "dictated") return;
  for (const earlier of changes.splice(0)) earlier.origin = "dictated";
  for (const stroke of taps.splice(0)) stroke.dropped = true;
}

/** Reads a source's origins. Pasting a second copy of a text adds no typing. */
function copiedOrigins(cause) {
  const known = new Map();
  return ({ entry, before, position }, length) => {
    if (!entry) return Array(length).fill(EARLIER);
    if (!before && cause?.kind === "paste") return Array(length).fill(PASTED);
    const version = before ?? entry;
    if (!known.has(version)) known.set(version, entry.originsBefore(before));
    return known.get(version).slice(position, position + length);
  };
}

/** The steps that make a change, which leave alone the pieces that were in their place already. */
function splitChange(entry, { start, removed, inserted }, pieces) {
  const steps = [];
  let [offset, from, waiting] = [0, start, []];
  function replaceUpTo(end) {
    let gone = entry.text.slice(from, end);
    for (const { length, source } of waiting.length || !gone ? waiting : [{ length: 0 }]) {
      const text = inserted.substr(offset, length);
      steps.push({ position: start + offset, removed: gone, inserted: text, source });
      [offset, gone] = [offset + length, ""];
    }
  }
  for (const piece of pieces) {
    const { entry: home, before, position } = piece.source ?? {};
    const isInside = position >= from && position + piece.length <= start + removed.length;
    if (home === entry && !before && isInside) {
      replaceUpTo(position);
      [offset, from, waiting] = [offset + piece.length, position + piece.length, []];
    } else {
      waiting.push(piece);
    }
  }
  replaceUpTo(start + removed.length);
  return steps;
}
