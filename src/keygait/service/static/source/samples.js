// Chooses the keystrokes that go into a sample, and writes them in the form that the service takes.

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

export function toSample(strokes, { device, keyOf, pastes, labels }) {
  const since = (time) => Math.round((time - strokes[0].press) * 1000) / 1000;
  // The release of a key with no name cannot be told from its neighbour's.
  const isHeld = ({ release, unnamed }) => device === "physical" && release !== null && !unnamed;
  const sample = {
    press_ms: strokes.map(({ press }) => since(press)),
    release_ms: strokes.map((stroke) => (isHeld(stroke) ? since(stroke.release) : null)),
    keys: strokes.map(keyOf),
    device,
  };
  if (labels?.size) sample.fixed_text = strokes.map((stroke) => labels.get(stroke) ?? null);
  if (pastes.length)
    sample.pastes = pastes.map(({ time, characters }) => [since(time), characters]);
  return sample;
}
