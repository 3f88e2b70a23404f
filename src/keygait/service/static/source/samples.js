// Chooses the keystrokes that go into a sample, and writes them in the form that the service takes.

import { MAX_EDITS } from "./entry.js";
import { LONGEST_HOLD_MS } from "./pairing.js";

// As in keystrokes/edits.py.
const MAX_TEXT = 500_000;
const MAX_INSERTED = 5_000_000;
const NOT_TYPED = ["pasted", "suggested", "dictated", "unknown"];

/** The keystrokes behind the entries' text, with the Shifts and compositions that led to it. */
export function writersOf(entries) {
  const origins = entries.flatMap((entry) => entry.characters()).filter(({ stroke }) => stroke);
  return new Set(origins.flatMap(({ stroke, helpers }) => [stroke, ...helpers]));
}

/** A label for each keystroke of the entries that are one keystroke a character, in order. */
export function labelsOf(entries) {
  // Of two fields with one label, the one that was edited last holds the text.
  const inOrder = [...entries].sort((a, b) => (a.editedAt ?? 0) - (b.editedAt ?? 0));
  const latest = new Map(inOrder.map((entry) => [entry.label, entry]));
  const whole = [...latest.values()].filter((entry) => entry.label && !entry.problem());
  return new Map(
    whole.flatMap((entry) => entry.characters().map(({ stroke }) => [stroke, entry.label])),
  );
}

/** When text arrived without being typed, and how much: `{ time, characters }`. */
export function pastesOf(edits) {
  const pastes = [];
  edits.forEach(({ time, deleted, inserted, origin }, index) => {
    if (!NOT_TYPED.includes(origin)) return;
    const last = edits[index - 1];
    // Dictation revises itself as it goes, and a script may add one letter at a time.
    const isStream =
      origin === "dictated" || (inserted === 1 && time - last?.time < LONGEST_HOLD_MS);
    if (last?.origin === origin && isStream) pastes.at(-1).characters += inserted - deleted;
    else pastes.push({ time, characters: inserted });
  });
  return pastes.filter(({ characters }) => characters > 0);
}

/** Whether a sample may hold these edits. */
export function areWithinLimits(edits) {
  let [length, total] = [0, 0];
  const fits = ({ deleted, inserted }) =>
    (length += inserted - deleted) <= MAX_TEXT && (total += inserted) <= MAX_INSERTED;
  return edits.length <= MAX_EDITS && edits.every(fits);
}

/** Times count from `start`, which is by default the first press. */
export function toSample(strokes, { device, keyOf, pastes = [], edits, labels, start }) {
  start ??= strokes[0]?.press ?? edits[0].time;
  const since = (time) => Math.round((time - start) * 1000) / 1000;
  // The release of a key with no name cannot be told from its neighbour's.
  const isHeld = ({ release, unnamed }) => device === "physical" && release !== null && !unnamed;
  const sample = {
    press_ms: strokes.map(({ press }) => since(press)),
    release_ms: strokes.map((stroke) => (isHeld(stroke) ? since(stroke.release) : null)),
    keys: strokes.map(keyOf),
    device,
  };
  if (labels?.size) sample.fixed_text = strokes.map((stroke) => labels.get(stroke) ?? null);
  if (pastes.length) sample.pastes = pastes.map((one) => [since(one.time), one.characters]);
  if (edits) sample.edits = edits.map(({ time, ...edit }) => ({ at_ms: since(time), ...edit }));
  return sample;
}
