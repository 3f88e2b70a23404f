// What has been recorded so far, and which of it may leave the recorder.

import { Edits } from "./edits.js";
import { LONGEST_HOLD_MS, Pairing, deviceOf } from "./pairing.js";
import { labelsOf, toSample, writersOf } from "./samples.js";
import { Saved } from "./saving.js";
import { knownSecret } from "./secrets.js";

// The most that a sample may hold.
const MAX_KEYSTROKES = 50_000;

export class Recording {
  pairing = new Pairing();
  #pastes = [];
  // How much text the page has yet to put back after a reload. That is no paste.
  #toRestore = 0;
  #options;
  #view;
  #saved;

  constructor(view, options, fields) {
    [this.#view, this.#options] = [view, options];
    this.edits = new Edits(view, options.text, (...arrival) => this.#arrived(...arrival));
    for (const field of fields) this.edits.look(field);
    if (!options.saveAs) return;
    this.#saved = new Saved(view, options.saveAs, options.storage);
    const { strokes, pastes, length } = this.#saved.read();
    [this.pairing.strokes, this.#pastes] = [strokes, pastes];
    this.#toRestore = Math.max(0, length - this.#length());
  }

  /** Asked again whenever a sample is made, since a field may turn out to be secret later. */
  covers(field) {
    if (!knownSecret(field)) return true;
    const { passwords, labelOf } = this.#options;
    return passwords && (!labelOf || Boolean(this.#label(field)));
  }

  /** Notes where a keystroke's text went, which the page may have changed since the keydown. */
  wrote(stroke, field) {
    if (!stroke || knownSecret(stroke.field)) return;
    stroke.field = field;
    if (this.pairing.strokes.length > MAX_KEYSTROKES) this.pairing.strokes.shift();
  }

  #arrived(field, time, characters, byScript) {
    const restored = byScript ? Math.min(characters, this.#toRestore) : 0;
    this.#toRestore -= restored;
    if (characters === restored || !this.covers(field)) return;
    const last = this.#pastes.at(-1);
    // A script that adds one letter at a time makes one paste.
    const follows = last && !(this.pairing.strokes.at(-1)?.press > last.time);
    if (follows && characters === 1 && time - last.end < LONGEST_HOLD_MS) {
      Object.assign(last, { characters: last.characters + 1, end: time });
    } else {
      this.#pastes.push({ field, time, end: time, characters: characters - restored });
      if (this.#pastes.length > MAX_KEYSTROKES) this.#pastes.shift();
    }
  }

  /** Hands over each piece that is full, once its keys have come up. */
  gather(now) {
    const { onPiece, pieceSize } = this.#options;
    const isHeld = (stroke) => this.pairing.isDown(stroke) && now - stroke.press < LONGEST_HOLD_MS;
    while (onPiece && this.pairing.strokes.length >= pieceSize) {
      // A second field that mirrors a password is found out only by a look at both.
      this.edits.lookAround();
      const strokes = (this.pairing.strokes = this.#covered(this.pairing.strokes));
      const piece = strokes.slice(0, pieceSize);
      if (piece.length < pieceSize || (piece.some(isHeld) && strokes.length < 2 * pieceSize))
        return;
      strokes.splice(0, pieceSize);
      const isDue = ({ time }) => !(time >= strokes[0]?.press);
      const pastes = this.#pastes.filter(isDue);
      this.#pastes = this.#pastes.filter((paste) => !isDue(paste));
      onPiece(this.#toSample(piece, piece, pastes));
    }
  }

  sample() {
    const { labelOf, finalText } = this.#options;
    const all = this.#covered(this.pairing.strokes);
    const entries = this.#entries().map(([, entry]) => entry);
    const labels = labelsOf(entries);
    const writers = finalText && writersOf(entries.filter(({ label }) => !label));
    const isFree = (stroke) =>
      writers ? writers.has(stroke) : !labelOf || !this.#label(stroke.field);
    const strokes = [...new Set([...labels.keys(), ...all.filter(isFree)])];
    strokes.sort((a, b) => a.press - b.press);
    return strokes.length ? this.#toSample(strokes, all, this.#pastes, labels) : null;
  }

  fields() {
    return this.#entries().map(([field, entry]) => ({
      field,
      label: entry.label ?? null,
      ...entry.summary(),
    }));
  }

  restart() {
    [this.pairing.strokes, this.#pastes] = [[], []];
    for (const [field, entry] of this.edits.entries) {
      entry.restart();
      if (!field.isConnected) this.edits.entries.delete(field);
    }
    this.save();
  }

  /** Nothing from a secret field is saved, not even its timing. */
  save() {
    if (!this.#saved) return;
    const isPlain = ({ field }) => !knownSecret(field);
    const [strokes, pastes] = [this.pairing.strokes.filter(isPlain), this.#pastes.filter(isPlain)];
    const length = Math.max(this.#length(), this.#toRestore);
    this.#saved.write({ strokes, pastes, length }, this.#keyOf);
  }

  /** Forgets the fields that have left the page, unless a sample may still need them. */
  prune() {
    if (this.#options.labelOf || this.#options.finalText) return;
    for (const field of this.edits.entries.keys()) {
      if (!field.isConnected && !knownSecret(field)) this.edits.entries.delete(field);
    }
  }

  /** A field keeps its first label, whatever "show password" does to it. */
  #label(field) {
    const { labelOf } = this.#options;
    const entry = this.edits.entries.get(field);
    if (labelOf && entry && entry.label === undefined) entry.label = labelOf(field) || null;
    return entry?.label;
  }

  #entries() {
    for (const field of this.edits.entries.keys()) this.#label(field);
    return [...this.edits.entries].filter(([field]) => this.covers(field));
  }

  #covered(items) {
    return items.filter(({ field }) => this.covers(field));
  }

  #length() {
    const plain = [...this.edits.entries].filter(([field]) => !knownSecret(field));
    return plain.reduce((sum, [, entry]) => sum + entry.text.length, 0);
  }

  #keyOf = ({ key, field }) => (this.#options.keys && !knownSecret(field) ? key : null);

  #toSample(strokes, evidence, pastes, labels) {
    const device =
      this.#options.device ?? deviceOf(evidence, this.#view.navigator.maxTouchPoints > 0);
    return toSample(strokes, { device, keyOf: this.#keyOf, pastes: this.#covered(pastes), labels });
  }
}
