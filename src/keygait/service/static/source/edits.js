// Follows the text in each field, and puts every change down to a key, a paste or a script.
// It compares texts, since rich editors cancel the browser's events and change the page themselves.

import { EARLIER, Entry, PASTED, REPEATED } from "./entry.js";
import { BACKSPACE } from "./keycodes.js";
import { knownSecret, markSecret } from "./secrets.js";

// An editor has this long to act on a key or a paste.
const CAUSE_MS = 250;
// What a page may add to a keystroke: a closing bracket, a bullet, a mask's punctuation.
const TIDYING = 3;
const HELPER_KEYS = ["Shift", "CapsLock", "AltGraph", "Dead"];
const INPUT_CAUSES = [
  [/^insertFrom(Paste|Drop|Yank)/, "paste"],
  [/^history/, "undo"],
  [/^deleteByDrag/, "move"],
  [/Composition/, "composition"],
  [/^delete/, "deletion"],
  [/^insertReplacementText/, "correction"],
];

export class Edits {
  entries = new Map();
  /** The latest action that may change the text. It is `spent` once it has. */
  #cause = null;
  #timer;
  // Keystrokes that wrote no character of their own, and helped to write the next.
  #helpers = [];
  #view;
  #readText;
  #onArrival;

  /** `onArrival(field, time, characters, byScript)` hears of text that nobody typed. */
  constructor(view, readText, onArrival) {
    [this.#view, this.#readText, this.#onArrival] = [view, readText, onArrival];
  }

  keydown(field, event, stroke) {
    if (stroke && !event.repeat && HELPER_KEYS.includes(event.key)) this.#helpers.push(stroke);
    this.#expect(field, { kind: keyCause(event), stroke, time: event.timeStamp });
  }

  /** A `paste` or `drop` event, which an editor may act on with no `beforeinput`. */
  paste(field, event) {
    if (event.type === "drop" && this.#cause?.kind === "move") return;
    const data = transferred(event.clipboardData ?? event.dataTransfer);
    this.#expect(field, { kind: "paste", data, time: event.timeStamp });
    if (this.#isPartial(field)) this.look(field, true);
  }

  /** `inferred` is the keystroke of a composition that came with no key event. */
  beforeinput(field, event, inferred) {
    const last = this.#cause;
    let kind = INPUT_CAUSES.find(([type]) => type.test(event.inputType))?.[1] ?? "key";
    if (kind === "paste" && last?.kind === "paste" && last.field === field && !last.announced) {
      return void Object.assign(last, { announced: true, data: event.data ?? last.data });
    }
    if (event.inputType === "insertFromDrop" && last?.kind === "move") kind = "move";
    // A key writes once, except through an input method, which may clear its text and commit it.
    const continues = last?.stroke && (!last.spent || last.kind === "composition");
    if (continues && kind === "key" && ["repeat", "composition"].includes(last.kind)) {
      kind = last.kind;
    }
    const stroke = inferred ?? (continues ? last.stroke : undefined);
    // A composition's data is the whole word so far, and not what this edit adds.
    const resent = event.inputType === "insertCompositionText";
    const data = resent ? "" : (event.data ?? transferred(event.dataTransfer));
    // An EditContext reports a composition only once the text has changed.
    if (event.type !== "textupdate") this.look(field);
    this.#setCause({ field, kind, stroke, data, time: event.timeStamp, announced: true });
  }

  /** Takes in what has changed. `edited` says that the browser has just reported an edit. */
  look(field, edited = false) {
    const text = this.#textOf(field);
    const isNew = !this.entries.has(field);
    if (isNew) this.entries.set(field, new Entry(edited ? "" : text));
    const entry = this.entries.get(field);
    const cause = this.#cause?.field === field ? this.#cause : null;
    const direct = cause && !cause.spent;
    if (text === entry.text && !isNew && !(edited && direct)) return;
    if (!direct && this.#copyTwin(field, text)) return;
    const hints = edited && direct ? { caret: field.selectionEnd, data: cause.data } : {};
    const change = entry.changeTo(text, hints);
    if (direct && (edited || !isNew)) this.#applyCaused(field, entry, change, cause);
    else this.#applyScripted(field, entry, change, cause);
  }

  lookAround() {
    for (const field of this.entries.keys()) this.look(field);
  }

  #applyCaused(field, entry, change, cause) {
    const { kind, time } = cause;
    const stroke = cause.stroke?.dropped ? undefined : cause.stroke;
    const composing = kind === "composition";
    let [origin, arrived] = [PASTED, 0];
    if (kind === "paste") {
      arrived = [...(cause.data || change.inserted)].length;
    } else if (["undo", "move", "deletion"].includes(kind)) {
      origin = EARLIER;
    } else if (kind === "repeat") {
      origin = REPEATED;
    } else if (stroke && (composing || (kind === "key" && isSmall(change)))) {
      origin = { stroke, helpers: [] };
    } else if (composing || (kind === "correction" && change.removed)) {
      arrived = growth(change) > TIDYING ? growth(change) : 0;
    } else {
      arrived = newCharacters(change);
    }
    const typed = entry.replace(change, origin).filter((removed) => removed.stroke);
    if (composing && stroke && stroke.key !== BACKSPACE) {
      // Converting a composition removes the letters, but their keys wrote the result.
      this.#helpers.push(...new Set(typed.flatMap((old) => [old.stroke, ...old.helpers])));
    } else {
      entry.deleted += typed.length;
    }
    if (origin.stroke && change.inserted) origin.helpers = this.#helpers.splice(0);
    else if (!composing) this.#helpers = [];
    cause.spent = true;
    entry.editedAt = time;
    if (arrived) this.#onArrival(field, time, arrived, false);
  }

  #applyScripted(field, entry, change, cause) {
    if (!change.inserted && !change.removed) return;
    if ((cause && isSmall(change)) || this.#isPartial(field)) return entry.reformat(change);
    entry.replace(change, PASTED);
    const arrived = newCharacters(change);
    if (arrived) this.#onArrival(field, this.#view.performance.now(), arrived, true);
  }

  // Some "show password" buttons copy the text to a second field, and hide or remove the first.
  #copyTwin(field, text) {
    const isTwin = ([other, entry]) =>
      other !== field && entry.text === text && (knownSecret(other) || knownSecret(field));
    const [other, twin] = (text && [...this.entries].find(isTwin)) || [];
    if (!twin) return false;
    [field, other].forEach(markSecret);
    Object.assign(this.entries.get(field), twin);
    return true;
  }

  #expect(field, cause) {
    this.look(field);
    this.#setCause({ field, ...cause });
  }

  #setCause(cause) {
    this.#cause = cause;
    this.#view.clearTimeout(this.#timer);
    this.#timer = this.#view.setTimeout(() => this.settle(), CAUSE_MS);
  }

  /** Whatever changes after this is no effect of the last key or paste. */
  settle() {
    this.#view.clearTimeout(this.#timer);
    if (this.#cause) this.look(this.#cause.field);
    this.#cause = null;
  }

  /** Some of the field's own text is being dragged. */
  dragstart(field) {
    this.#view.clearTimeout(this.#timer);
    this.look(field);
    this.#cause = { field, kind: "move" };
  }

  // An EditContext may hold only the lines around the caret, and swap them as the caret moves.
  #isPartial(field) {
    return Boolean(field.editContext) && !this.#readText;
  }

  #textOf(field) {
    if (field.matches("input, textarea")) return this.#readText?.(field) ?? field.value;
    const text = this.#readText?.(field) ?? field.editContext?.text ?? field.textContent;
    // Browsers and editors swap spaces for no-break ones, and pad with zero-width ones.
    return text.replaceAll("\u00a0", " ").replace(/[\u200b\ufeff]/g, "");
  }
}

function keyCause({ key, keyCode, ctrlKey, metaKey, altKey, repeat }) {
  if ((ctrlKey || metaKey) && !altKey && (keyCode === 90 || keyCode === 89)) return "undo";
  if (key === "Backspace" || key === "Delete") return "deletion";
  if (repeat) return "repeat";
  return keyCode === 229 ? "composition" : "key";
}

function transferred(transfer) {
  return transfer?.getData("text/plain").replaceAll("\r\n", "\n") ?? "";
}

function growth({ removed, inserted }) {
  return [...inserted].length - [...removed].length;
}

/** Whether a change brings few characters that were not there, apart from case and spacing. */
function isSmall({ removed, inserted }) {
  const characters = (text) => [...text.toLowerCase().replace(/\s/g, "")];
  return surplus(characters(removed), characters(inserted)).length <= TIDYING;
}

/** How many characters a change brings, less the words that it removes and puts back. */
function newCharacters({ removed, inserted }) {
  const words = (text) => text.match(/[\p{L}\p{N}]+|[^]/gu) ?? [];
  return [...surplus(words(removed), words(inserted)).join("")].length;
}

/** The items of `after` that are left once each item of `before` has cancelled one like it. */
function surplus(before, after) {
  const counts = new Map();
  for (const item of before) counts.set(item, (counts.get(item) ?? 0) + 1);
  return after.filter((item) => counts.set(item, (counts.get(item) ?? 0) - 1).get(item) < 0);
}
