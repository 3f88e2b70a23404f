// Keeps track of what the person last did that may change a text: a key, a paste, a composition.

// An editor has this long to act on a key or a paste.
const CAUSE_MS = 250;
const INPUT_CAUSES = [
  [/^insertFrom(Paste|Drop|Yank)/, "paste"],
  [/^history/, "undo"],
  [/^deleteByDrag/, "move"],
  [/Composition/, "composition"],
  [/^delete/, "deletion"],
  [/^insertReplacementText/, "correction"],
];

export class Causes {
  /**
   * The latest composition, which an input method may still commit after it has ended. `stroke` is
   * the last of its `keys`, and `taps` are the keystrokes that came with no key event.
   */
  composition = newComposition();
  // A cause is `spent` once it has inserted something.
  #cause = null;
  #timer;
  #view;
  #look;

  /** `look(field)` takes in a field's changes, and is called before their cause is replaced. */
  constructor(view, look) {
    [this.#view, this.#look] = [view, look];
  }

  of(field) {
    if (this.#cause?.field === field) return this.#cause;
    const { open, field: composed } = this.composition;
    return open && composed === field ? { field, kind: "composition" } : null;
  }

  keydown(field, event, stroke) {
    this.#look(field);
    const { composition } = this;
    composition.open &&= event.isComposing || event.keyCode === 229;
    if (composition.open) Object.assign(composition, { stroke, keys: composition.keys + 1 });
    const kind = composition.open ? "composition" : keyCause(event);
    this.#set({ field, kind, stroke, time: event.timeStamp });
  }

  /** A `paste` or `drop` event, which an editor may act on with no `beforeinput`. */
  paste(field, event) {
    this.#look(field);
    const kind = event.type === "drop" && this.#cause?.kind === "move" ? "move" : "paste";
    const data = transferred(event.clipboardData ?? event.dataTransfer);
    this.#set({ field, kind, data, time: event.timeStamp });
  }

  /** `inferred` is the keystroke of a composition that came with no key event. */
  beforeinput(field, event, inferred) {
    // An EditContext reports a composition only once the text has changed.
    if (event.type !== "textupdate") this.#look(field);
    const last = this.#cause;
    let kind = INPUT_CAUSES.find(([type]) => type.test(event.inputType))?.[1] ?? "key";
    if (event.inputType === "insertFromDrop" && last?.kind === "move") kind = "move";
    // A key writes once, except through an input method, which may clear its text and commit it.
    const continues = last?.stroke?.place && (!last.spent || last.kind === "composition");
    if (kind === "key" && this.composition.open) kind = "composition";
    if (kind === "key" && continues && ["repeat", "composition"].includes(last.kind)) {
      kind = last.kind;
    }
    const stroke = inferred ?? (continues ? last.stroke : undefined);
    // A composition's data is the whole word so far, and not what this edit adds.
    const resent = event.inputType === "insertCompositionText";
    if (resent) this.#recompose(event.data ?? "", inferred);
    const data = resent ? "" : (event.data ?? transferred(event.dataTransfer));
    this.#set({ field, kind, stroke, data, time: event.timeStamp });
  }

  compositionstart(field, { data }) {
    this.#look(field);
    const { kind, stroke, spent } = this.#cause ?? {};
    // One key can end a Korean syllable and start the next.
    const isKeyed = stroke?.place && (!spent || kind === "composition");
    this.composition = { ...newComposition(data), field, open: true, stroke: isKeyed && stroke };
  }

  // Speech grows by whole words from the start, with no keys.
  #recompose(text, inferred) {
    const { composition } = this;
    const length = [...text].length;
    if (inferred) composition.taps.push(inferred);
    composition.isSpoken ||= length > composition.length + 1 && composition.taps.length < 2;
    composition.length = length;
  }

  /** Some editors take a composition in only now. */
  compositionend() {
    const { field, open } = this.composition;
    this.composition.open = false;
    if (open)
      this.#set(this.#cause?.field === field ? this.#cause : { field, kind: "composition" });
  }

  /** Some of the field's own text is being dragged, for however long. */
  dragstart(field) {
    this.#look(field);
    this.#view.clearTimeout(this.#timer);
    this.#cause = { field, kind: "move" };
  }

  dragend() {
    if (this.#cause) this.#set(this.#cause);
  }

  /** Whatever changes after this is no effect of the last key or paste. */
  settle() {
    this.#view.clearTimeout(this.#timer);
    if (this.#cause) this.#look(this.#cause.field);
    this.#cause = null;
  }

  #set(cause) {
    this.#cause = cause;
    this.#view.clearTimeout(this.#timer);
    this.#timer = this.#view.setTimeout(() => this.settle(), CAUSE_MS);
  }
}

function newComposition(text) {
  return { length: [...(text ?? "")].length, keys: 0, taps: [], changes: [] };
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
