// What has been recorded so far, and which of it may leave the recorder.

import { Changes } from "./changes.js";
import { Ledger } from "./ledger.js";
import { LONGEST_HOLD_MS, Pairing, deviceOf, isReal } from "./pairing.js";
import { areWithinLimits, labelsOf, pastesOf, toSample, writersOf } from "./samples.js";
import { NOTHING_SAVED, Saved } from "./saving.js";
import { knownSecret } from "./secrets.js";

// The most that a sample may hold.
const MAX_KEYSTROKES = 50_000;
// A piece of a few keystrokes takes its kind of device from this many.
const DEVICE_KEYSTROKES = 100;

export class Recording {
  pairing = new Pairing();
  // What earlier pages saved.
  #past = NOTHING_SAVED;
  // With `resume`: the edits that were handed over, and the latest keystrokes that were.
  #sent;
  #sentStrokes = [];
  #options;
  #view;
  #texts;
  #saved;

  constructor(view, options, texts) {
    [this.#view, this.#options, this.#texts] = [view, options, texts];
    this.changes = new Changes(view, texts, (field) => Boolean(this.#label(field)));
  }

  /** Joins on to earlier sittings, once the fields have been met. */
  start() {
    const { saveAs, storage, resume } = this.#options;
    if (saveAs) {
      this.#saved = new Saved(this.#view, saveAs, storage);
      this.changes.earlier = this.#past = this.#saved.read();
      this.pairing.strokes = [...this.#past.strokes];
    } else if (resume) {
      const { edits: count, cuts } = resume;
      const found = new Ledger({ count, slots: [], cuts: [] });
      found.complete(this.#plainEntries());
      this.#sent = new Ledger({ count, slots: found.slots, cuts: cuts ?? [] });
      this.changes.earlier = { cuts: cuts ?? [], slots: [] };
    }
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

  /** Hands over each piece that is full, once its keys have come up. */
  gather(now) {
    const { onPiece, pieceSize } = this.#options;
    while (onPiece && this.pairing.strokes.length >= pieceSize) {
      // A second field that mirrors a password is found out only by a look at both.
      this.changes.lookAround();
      const strokes = this.#strokes();
      const piece = strokes.slice(0, pieceSize);
      const isEarly = piece.some((one) => this.#isHeld(one, now)) && strokes.length < 2 * pieceSize;
      if (piece.length < pieceSize || isEarly) return;
      this.pairing.strokes = strokes.slice(pieceSize);
      const later = this.changes.log.findIndex(({ time }) => time >= strokes[pieceSize]?.press);
      const due = this.changes.log.splice(0, later < 0 ? Infinity : later);
      const ledger = this.#ledgerOf(due.filter(({ entry }) => this.covers(entry.field)));
      onPiece(this.#toSample(piece, piece, { pastes: pastesOf(ledger.take()) }));
    }
  }

  sample() {
    const { labelOf, finalText } = this.#options;
    const all = this.#strokes();
    const entries = this.#entries();
    const labels = labelsOf(entries);
    const writers = finalText && writersOf(entries.filter(({ label }) => !label));
    const isFree = (stroke) =>
      writers ? writers.has(stroke) : !labelOf || !this.#label(stroke.field);
    const strokes = [...new Set([...labels.keys(), ...all.filter(isFree)])];
    strokes.sort((a, b) => a.press - b.press);
    const log = this.changes.log.filter(({ entry }) => this.covers(entry.field));
    const ledger = this.#ledgerOf(log);
    ledger.complete(this.#plainEntries(), log.at(-1)?.time ?? all.at(-1)?.press ?? 0);
    const { pastes, edits } = this.#withPast(ledger, log);
    // A document that was pasted or dictated whole is still worth a review.
    const isDocument = ledger.slots.some(({ entry }) => entry.field?.localName !== "input");
    if (!strokes.length && !(edits && pastes.length && isDocument && !finalText)) return null;
    return this.#toSample(strokes, all, { pastes, edits: edits?.length ? edits : null, labels });
  }

  take() {
    if (this.#sent) throw new TypeError("with resume, call takeNew() in place of take()");
    const sample = this.sample();
    this.changes.earlier = this.#past = NOTHING_SAVED;
    [this.pairing.strokes, this.changes.log] = [[], []];
    for (const [field, entry] of this.changes.entries) {
      entry.restart();
      if (!field.isConnected) this.changes.entries.delete(field);
    }
    this.save();
    return sample;
  }

  takeNew(isFinal) {
    if (!this.#sent) throw new TypeError("takeNew() needs the option resume");
    const { performance } = this.#view;
    const [strokes, now] = [this.#strokes(), performance.now()];
    const held = isFinal ? -1 : strokes.findIndex((stroke) => this.#isHeld(stroke, now));
    this.pairing.strokes = held < 0 ? [] : strokes.splice(held);
    this.#sentStrokes = [...this.#sentStrokes, ...strokes].slice(-DEVICE_KEYSTROKES);
    for (const change of this.#plainLog()) this.#sent.add(change);
    this.changes.log = [];
    const edits = this.#sent.take();
    if (!strokes.length && !edits.length) return null;
    const start = -performance.timeOrigin;
    const piece = this.#toSample(strokes, this.#sentStrokes, { edits, start });
    return { ...piece, cuts: this.#sent.cuts, now_ms: now - start };
  }

  /** The text that the edits lead to. */
  text() {
    const ledger = this.#ledgerOf(this.#plainLog(), this.#sent);
    ledger.complete(this.#plainEntries());
    return ledger.slots.map(({ entry }) => (knownSecret(entry.field) ? "" : entry.text)).join("\n");
  }

  fields() {
    return this.#entries().map((entry) => ({
      field: entry.field,
      label: entry.label ?? null,
      ...entry.summary(),
    }));
  }

  /** Nothing from a secret field is saved, not even its timing. */
  save() {
    if (!this.#saved) return;
    const strokes = this.#strokes().filter(({ field }) => !knownSecret(field));
    const log = this.#plainLog();
    const ledger = this.#ledgerOf(log);
    const { slots, cuts } = ledger;
    this.#saved.write({ strokes, ...this.#withPast(ledger, log), slots, cuts }, this.#keyOf);
  }

  /** Forgets the fields that have left the page, unless a sample may still need them. */
  prune() {
    if (this.#options.labelOf || this.#options.finalText) return;
    for (const field of this.changes.entries.keys()) {
      if (!field.isConnected && !knownSecret(field)) this.changes.entries.delete(field);
    }
  }

  #ledgerOf(log, from = { ...this.#past, count: this.#past.edits?.length ?? 0 }) {
    const ledger = new Ledger(from);
    for (const change of log) ledger.add(change);
    return ledger;
  }

  /** All pastes, and all edits if they are the whole story of a document and hold no secret. */
  #withPast(ledger, log) {
    const { labelOf, onPiece, resume } = this.#options;
    const recent = ledger.take();
    const pastes = [...this.#past.pastes, ...pastesOf(recent)].slice(-MAX_KEYSTROKES);
    const edits = this.#past.edits?.concat(recent);
    const isOpaque = ({ entry }) => knownSecret(entry.field) || this.#texts.isPartial(entry.field);
    const isWhole = edits && !labelOf && !onPiece && !resume && !log.some(isOpaque);
    return { pastes, edits: isWhole && areWithinLimits(edits) ? edits : null };
  }

  /** A field keeps its first label, whatever "show password" does to it. */
  #label(field) {
    const { labelOf } = this.#options;
    const entry = this.changes.entries.get(field);
    if (labelOf && entry && entry.label === undefined) entry.label = labelOf(field) || null;
    return entry?.label;
  }

  #entries() {
    for (const field of this.changes.entries.keys()) this.#label(field);
    return [...this.changes.entries.values()].filter(({ field }) => this.covers(field));
  }

  #plainEntries() {
    return [...this.changes.entries.values()].filter(({ field }) => !knownSecret(field));
  }

  #plainLog() {
    return this.changes.log.filter(({ entry }) => !knownSecret(entry.field));
  }

  #strokes() {
    return this.pairing.strokes.filter((stroke) => isReal(stroke) && this.covers(stroke.field));
  }

  #isHeld(stroke, now) {
    return this.pairing.isDown(stroke) && now - stroke.press < LONGEST_HOLD_MS;
  }

  #keyOf = ({ key, field }) => (this.#options.keys && !knownSecret(field) ? key : null);

  #toSample(strokes, evidence, more) {
    const device =
      this.#options.device ?? deviceOf(evidence, this.#view.navigator.maxTouchPoints > 0);
    return toSample(strokes, { device, keyOf: this.#keyOf, ...more });
  }
}
