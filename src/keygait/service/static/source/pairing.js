// Pairs key events into keystrokes. keystrokes/events.py does the same for files, and
// tests/keystrokes/event_cases.json holds the two to the same results.

import {
  BACKSPACE,
  INPUT_METHOD,
  ON_SCREEN,
  isLetter,
  isSign,
  keyOf,
  namedKey,
  placeOf,
} from "./keycodes.js";

// Events this close together come from one movement of a finger.
const INSTANT_MS = 10;
const DOUBLED_MS = 20;
// As in keystrokes/quality.py.
const TOUCH_HOLD_MS = 35;
const ENOUGH_HOLDS = 5;
const TEXT_DELAY_MS = 100;
export const LONGEST_HOLD_MS = 1100;
// As in keystrokes/injected.py.
const AT_ONCE_MS = 5;
const LONGEST_REWRITE = 24;

/** Whether a person made the keystroke. Some input methods rewrite a word with keys of their own. */
export function isReal({ dropped, burst }) {
  return !dropped && !(burst?.erases && burst.size > 1 && burst.size <= LONGEST_REWRITE);
}

export class Pairing {
  strokes = [];
  // The keystrokes whose key is still down, by place.
  #down = new Map();
  #latest = null;
  #composed = "";

  isDown(stroke) {
    return this.#down.get(stroke.place) === stroke;
  }

  /** Returns the keystroke that the event belongs to, if any. */
  keydown(event) {
    // macOS sends no keyup for a key pressed under Meta.
    if (event.metaKey && event.key !== "Meta") return undefined;
    const [place, press, last] = [placeOf(event), event.timeStamp, this.#latest];
    if (event.repeat) return this.#down.get(place);
    const unnamed = place === ON_SCREEN || place === INPUT_METHOD;
    if (unnamed && last?.place === place && isDoubled(last, press)) {
      last.lastDown = press;
      this.#down.set(place, last);
      return last;
    }
    // An on-screen keyboard releases each key before the next. An input method may release none.
    if (unnamed && this.#down.has(place)) this.#down.get(place).tapped = false;
    const atOnce = last && press - last.press < INSTANT_MS;
    // Windows sends a false left Ctrl before AltGr.
    if (atOnce && place === "AltRight" && last.place === "ControlLeft") this.#drop(last);
    // Safari reports a composition before the keydown that caused it.
    const stroke = atOnce && last.place === null ? last : this.#add();
    const tapped = place === ON_SCREEN;
    Object.assign(stroke, { press, lastDown: press, place, unnamed, tapped });
    stroke.key = keyOf(event) ?? stroke.key;
    // On macOS, Caps Lock is down for as long as its light is on.
    if (event.key !== "CapsLock") this.#down.set(place, stroke);
    return stroke;
  }

  keyup(event) {
    const stroke = this.#down.get(placeOf(event)) ?? this.#renamed(event);
    if (stroke) {
      stroke.release = event.timeStamp;
      this.#down.delete(stroke.place);
      if (stroke.release - stroke.press < AT_ONCE_MS) this.#joinBurst(stroke);
    }
    // Keys that were down when Meta joined them get no keyup either.
    if (event.key === "Meta") this.#down.clear();
  }

  compositionstart({ data }) {
    this.#composed = data ?? "";
  }

  /** On-screen keyboards name no key, so it is read from the text. Returns a keystroke it adds. */
  beforeinput({ inputType, data, timeStamp }) {
    const composing = inputType === "insertCompositionText";
    const before = composing ? this.#composed : "";
    const after = composing || inputType === "insertText" ? (data ?? "") : "";
    if (composing) this.#composed = after;
    const key = inputType === "deleteContentBackward" ? BACKSPACE : changedKey(before, after);
    const last = this.#latest;
    const awaitsText = last?.unnamed && !last.wrote && timeStamp - last.press < TEXT_DELAY_MS;
    const cause = last && (this.isDown(last) || awaitsText) ? last : undefined;
    if (cause && composing) cause.composed = true;
    // Android sends a keydown for a swiped or suggested word too.
    if (cause?.tapped && !before && [...after].length > 1) this.#drop(cause);
    if (key === undefined) return undefined;
    if (cause?.unnamed) Object.assign(cause, { key: cause.key ?? key, wrote: true });
    if (cause || !composing || this.#down.size) return undefined;
    return Object.assign(this.#add(), { press: timeStamp, key, tapped: true, composed: true });
  }

  /** The keyups now go to another window. An input method's may never have been coming. */
  blur() {
    for (const stroke of this.#down.values()) if (!stroke.composed) this.#drop(stroke);
    this.#down.clear();
  }

  #joinBurst(stroke) {
    const previous = this.strokes[this.strokes.lastIndexOf(stroke) - 1];
    const joins = previous?.burst && stroke.press - previous.press < AT_ONCE_MS;
    const erases = Boolean(previous) && stroke.key === BACKSPACE;
    stroke.burst ??= joins ? previous.burst : { erases, size: 0 };
    stroke.burst.size += 1;
  }

  // Firefox, resisting fingerprinting, names a key by its character, which Shift changes.
  #renamed(event) {
    const key = keyOf(event);
    if (!isLetter(key) && !isSign(key, placeOf(event))) return undefined;
    const isRecent = ({ press }) => event.timeStamp - press < LONGEST_HOLD_MS;
    return [...this.#down.values()].findLast(
      (stroke) => isSign(stroke.key, stroke.place) && !stroke.composed && isRecent(stroke),
    );
  }

  #add() {
    this.#latest = { release: null, key: null, place: null };
    this.strokes.push(this.#latest);
    return this.#latest;
  }

  #drop(stroke) {
    stroke.dropped = true;
    const index = this.strokes.lastIndexOf(stroke);
    if (index >= 0) this.strokes.splice(index, 1);
  }
}

/** One tap on Android can send several keydowns: one ends the word, one adds the space. */
function isDoubled({ lastDown, release }, press) {
  const follows = release !== null && press - release < INSTANT_MS;
  return press - lastDown < (follows ? TOUCH_HOLD_MS : DOUBLED_MS);
}

/** The key behind a one-letter change (null if it has no code), or undefined for any other. */
function changedKey(before, after) {
  const shortened = (text) => [...text].slice(0, -1).join("");
  if (before && after === shortened(before)) return BACKSPACE;
  return after && shortened(after) === before ? namedKey([...after].at(-1)) : undefined;
}

/** "touch" or "physical". A few short holds settle it only where there is a touch screen. */
export function deviceOf(strokes, hasTouchScreen) {
  if (2 * strokes.filter(({ tapped }) => tapped).length > strokes.length) return "touch";
  const holds = strokes.filter(({ release }) => release !== null).map((s) => s.release - s.press);
  const gaps = strokes.slice(1).map(({ press }, index) => press - strokes[index].press);
  // iOS names its on-screen keys, but releases them sooner than a finger can.
  const short =
    holds.length >= ENOUGH_HOLDS
      ? median(holds) < TOUCH_HOLD_MS
      : hasTouchScreen && holds.length > 0 && Math.max(...holds) < TOUCH_HOLD_MS;
  // A script shrinks the gaps too.
  return short && !(median(gaps) < TOUCH_HOLD_MS) ? "touch" : "physical";
}

function median(values) {
  return Float64Array.from(values).sort()[values.length >> 1];
}
