// keygait's browser recorder. Made from source/ by scripts/join_recorder.py: do not edit.

// The text in one field, and where each of its characters came from.

/** Origins other than a keystroke, which is `{ stroke, helpers }`. */
const EARLIER = { kind: "earlier" };
const PASTED = { kind: "pasted" };
const REPEATED = { kind: "repeated" };
const FORMATTING = { kind: "formatting" };

class Entry {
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

// Which key an event names, and where that key is on the keyboard.

const BACKSPACE = 8;
const COMPOSING = 229;
/** The places of presses that name no key: from an on-screen keyboard, and from an input method. */
const ON_SCREEN = "unidentified";
const INPUT_METHOD = "process";

const FIREFOX_KEYS = { 59: 186, 61: 187, 173: 189, 224: 91 };
// By `code` or by character, for the presses that come without a keyCode.
// prettier-ignore
const NAMED_KEYS = {
  Backspace: BACKSPACE, Enter: 13, Space: 32, Semicolon: 186, Equal: 187, Comma: 188, Minus: 189,
  Period: 190, Slash: 191, Backquote: 192, BracketLeft: 219, Backslash: 220, BracketRight: 221,
  Quote: 222, "\n": 13, " ": 32,
};
// prettier-ignore
const SIGNS = {
  48: ")", 49: "!", 50: "@", 51: "#", 52: "$", 53: "%", 54: "^", 55: "&", 56: "*", 57: "(",
  186: ";:", 187: "=+", 188: ",<", 189: "-_", 190: ".>", 191: "/?", 192: "`~", 219: "[{",
  220: "\\|", 221: "]}", 222: "'\"",
};

/** A name for the physical key that is the same going down and coming up. */
function placeOf({ key, code, keyCode }) {
  if (code && code !== "Unidentified") return code;
  if (keyCode === COMPOSING) return key === "Process" ? INPUT_METHOD : ON_SCREEN;
  // Firefox, resisting fingerprinting, gives only the name of a key that US keyboards lack.
  return keyCode ? `key ${keyCode}` : key.toLowerCase();
}

/** The keyCode that most browsers give the key, or null. */
function keyOf({ key, code, keyCode }) {
  if (!keyCode || keyCode === COMPOSING) {
    return namedKey((code ?? "").replace(/^(Key|Digit)/, "")) ?? namedKey(key);
  }
  if (key === "AudioVolumeMute") return 173;
  return FIREFOX_KEYS[keyCode] ?? (keyCode < 256 ? keyCode : null);
}

function namedKey(name) {
  if (/^[a-z0-9]$/i.test(name)) return name.toUpperCase().charCodeAt(0);
  const sign = name.length === 1 && Object.keys(SIGNS).find((key) => SIGNS[key].includes(name));
  return sign ? Number(sign) : (NAMED_KEYS[name] ?? null);
}

/** Whether the key writes a digit, a sign or a character that US keyboards lack. */
function isSign(key, place) {
  return key in SIGNS || [...place].length === 1;
}

function isLetter(key) {
  return key >= 65 && key <= 90;
}

// Tells which fields hold a secret. A field that has been secret once stays so.

const SECRET_AUTOCOMPLETE = /password|one-time-code|cc-/i;
const PASSWORD_NAME = /passw|passcode|passphrase|pwd|(?<![a-z])(pass|pin)(?![a-z])/i;
const CODE_NAME = /(?<![a-z])(t?otp|cv[cv]|csc)(?![a-z])|card.?num/i;
// Shared by all recorders, so that a new one knows a password that is on show.
const secretFields = new WeakSet();

function markSecret(field) {
  secretFields.add(field);
}

function knownSecret(field) {
  return secretFields.has(field);
}

/** A one-time code or a card's details: secret, and no text that a person types by heart. */
function holdsCode(field) {
  return /one-time-code|cc-/i.test(autocompleteOf(field)) || CODE_NAME.test(namesOf(field));
}

/** Watches `target` until `signal` aborts, and returns a function that tests a field. */
function watchSecrets(target, view, signal) {
  // A "show password" button changes the type, maybe before the field ever has the focus.
  const observer = new view.MutationObserver(read);
  const changes = { attributeFilter: ["type", "autocomplete"], attributeOldValue: true };

  function watch(root) {
    observer.observe(root, { ...changes, childList: true, subtree: true });
    scan(root);
  }

  function scan(root) {
    for (const element of [root, ...(root.querySelectorAll?.("*") ?? [])]) {
      if (element.localName === "input" && looksSecret(element, view)) markSecret(element);
      if (element.shadowRoot) watch(element.shadowRoot);
    }
  }

  function read(mutations) {
    for (const { target: changed, oldValue, addedNodes } of mutations) {
      if (SECRET_AUTOCOMPLETE.test(oldValue ?? "")) markSecret(changed);
      addedNodes.forEach(scan);
    }
  }

  // A web component may attach its shadow root after it was added.
  function watchShadowRoots(event) {
    for (const node of event.composedPath()) if (node.shadowRoot) watch(node.shadowRoot);
  }

  watch(target);
  for (const type of ["pointerdown", "focusin", "click"]) {
    target.addEventListener(type, watchShadowRoots, { capture: true, signal });
  }
  signal.addEventListener("abort", () => observer.disconnect());
  return (field) => {
    read(observer.takeRecords());
    if (!knownSecret(field) && looksSecret(field, view)) markSecret(field);
    return knownSecret(field);
  };
}

function looksSecret(field, view) {
  return (
    field.type === "password" ||
    SECRET_AUTOCOMPLETE.test(autocompleteOf(field)) ||
    PASSWORD_NAME.test(namesOf(field)) ||
    holdsCode(field) ||
    field.closest("[data-keygait-secret]") !== null ||
    /disc|circle|square/.test(view.getComputedStyle(field).webkitTextSecurity)
  );
}

// Firefox leaves the property empty for the values that it does not fill in itself.
function autocompleteOf(field) {
  return field.getAttribute("autocomplete") ?? "";
}

function namesOf(field) {
  if (field.localName !== "input") return "";
  return `${field.name} ${field.id}`.replace(/([a-z])([A-Z])/g, "$1 $2");
}

// Chooses the keystrokes that go into a sample, and writes them in the form that the service takes.

/** The keystrokes behind the entries' text, with the Shifts and compositions that led to it. */
function writersOf(entries) {
  const origins = entries.flatMap((entry) => entry.characters()).filter(({ stroke }) => stroke);
  return new Set(origins.flatMap(({ stroke, helpers }) => [stroke, ...helpers]));
}

/** A label for each keystroke of the entries that are one keystroke a character, in order. */
function labelsOf(entries) {
  // Of two fields with one label, the one that was edited last holds the text.
  const inOrder = [...entries].sort((a, b) => (a.editedAt ?? 0) - (b.editedAt ?? 0));
  const latest = new Map(inOrder.map((entry) => [entry.label, entry]));
  const whole = [...latest.values()].filter((entry) => entry.label && !entry.problem());
  return new Map(
    whole.flatMap((entry) => entry.characters().map(({ stroke }) => [stroke, entry.label])),
  );
}

function toSample(strokes, { device, keyOf, pastes, labels }) {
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

// Keeps a recording in the browser's storage, so that it outlives a reload.

const FORMAT = 1;

class Saved {
  #view;
  #name;
  #storage;
  #warned = false;

  constructor(view, name, storage) {
    [this.#view, this.#name, this.#storage] = [view, `keygait:${name}`, storage];
  }

  /** What was saved, on this page's clock, and the length that the text had. */
  read() {
    const recording = this.#attempt((storage) => {
      const saved = JSON.parse(storage.getItem(this.#name));
      if (saved?.format !== FORMAT) return undefined;
      // Each page's clock starts at zero. The system's may have been put back in between.
      const { timeOrigin } = this.#view.performance;
      const shift = Math.min(saved.origin - timeOrigin, this.#view.performance.now() - saved.end);
      const strokes = saved.strokes.map(([press, hold, key, tapped, unnamed]) => {
        const release = hold === null ? null : press + shift + hold;
        return { press: press + shift, release, key, tapped, unnamed };
      });
      const pastes = saved.pastes.map(([time, characters]) => ({ time: time + shift, characters }));
      return { strokes, pastes, length: saved.length };
    });
    return recording ?? { strokes: [], pastes: [], length: 0 };
  }

  write({ strokes, pastes, length }, keyOf) {
    if (!strokes.length && !pastes.length) {
      return this.#attempt((storage) => storage.removeItem(this.#name));
    }
    const short = (time) => Math.round(time * 1000) / 1000;
    const row = (stroke) => {
      const { press, release, tapped, unnamed } = stroke;
      const hold = release === null ? null : short(release - press);
      return [short(press), hold, keyOf(stroke), tapped ? 1 : 0, unnamed ? 1 : 0];
    };
    const saved = {
      format: FORMAT,
      origin: this.#view.performance.timeOrigin,
      end: Math.max(strokes.at(-1)?.press ?? -Infinity, pastes.at(-1)?.time ?? -Infinity),
      strokes: strokes.map(row),
      pastes: pastes.map(({ time, characters }) => [short(time), characters]),
      length,
    };
    return this.#attempt((storage) => storage.setItem(this.#name, JSON.stringify(saved)));
  }

  // Storage that is full, blocked or damaged must not stop the recording.
  #attempt(use) {
    try {
      return use(this.#storage ?? this.#view.sessionStorage);
    } catch (error) {
      // The message of a parse error quotes the text, which holds key codes.
      if (!this.#warned) console.warn(`keygait: typing may not outlive a reload (${error.name})`);
      this.#warned = true;
      return undefined;
    }
  }
}

// Pairs key events into keystrokes. keystrokes/events.py does the same for files, and
// tests/keystrokes/event_cases.json holds the two to the same results.

// Events this close together come from one movement of a finger.
const INSTANT_MS = 10;
const DOUBLED_MS = 20;
// As in keystrokes/quality.py.
const TOUCH_HOLD_MS = 35;
const ENOUGH_HOLDS = 5;
const TEXT_DELAY_MS = 100;
const LONGEST_HOLD_MS = 1100;

class Pairing {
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
function deviceOf(strokes, hasTouchScreen) {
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

// Follows the text in each field, and puts every change down to a key, a paste or a script.
// It compares texts, since rich editors cancel the browser's events and change the page themselves.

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

class Edits {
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

// Finds the text fields in a page, and gives a form's fields their labels.

const MAX_LABEL_LENGTH = 64;

/** The text field or editor that an event happened in, if any. */
function fieldOf(event) {
  const path = event.composedPath();
  if (path[0].matches?.("input, textarea")) return isField(path[0]) ? path[0] : undefined;
  return path.find(isField);
}

function fieldsIn(target) {
  const focused = (target.ownerDocument ?? target).activeElement;
  const candidates = [target, ...target.querySelectorAll("input, textarea, [contenteditable]")];
  return [...candidates, ...(target.contains(focused) ? [focused] : [])].filter(isField);
}

function isField(node) {
  if (node.editContext) return true;
  if (node.matches?.("input, textarea")) return node.matches(":read-write");
  // In a document with `designMode` on, even the root is editable, but the focus is on the body.
  const isHost = node.localName === "body" || !node.parentElement?.isContentEditable;
  return Boolean(node.isContentEditable) && isHost;
}

/** A one-line field is a fixed text, under its name. Anything longer is free typing. */
function usualLabel(field) {
  if (field.dataset.keygaitLabel !== undefined) return field.dataset.keygaitLabel;
  if (field.localName !== "input" || field.type === "search" || holdsCode(field)) return null;
  return (field.name || field.id || field.type).slice(0, MAX_LABEL_LENGTH);
}

// What has been recorded so far, and which of it may leave the recorder.

// The most that a sample may hold.
const MAX_KEYSTROKES = 50_000;

class Recording {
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

// Checks the options of record(), and fills in their defaults.

const [MIN_PIECE, MAX_PIECE] = [10, 5000];

function readOptions(options) {
  const {
    keys = true,
    fixedText = false,
    passwords = Boolean(fixedText),
    finalText = false,
    device,
    onPiece,
    pieceSize = 25,
    saveAs,
    storage,
    text,
    ...unknown
  } = options;
  const refuse = (wrong, message, Kind = TypeError) => {
    if (wrong) throw new Kind(message);
  };
  const isNot = (value, ...types) => value !== undefined && !types.includes(typeof value);
  // A misspelt `keys: false` would send the text that it was meant to leave out.
  for (const name of Object.keys(unknown)) refuse(true, `record() has no option ${name}`);
  for (const [name, value] of Object.entries({ keys, passwords, finalText })) {
    refuse(isNot(value, "boolean"), `${name} must be true or false`);
  }
  refuse(isNot(fixedText, "boolean", "function"), "fixedText must be true, false or a function");
  refuse(onPiece && isNot(onPiece, "function"), "onPiece must be a function");
  refuse(isNot(text, "function"), "text must be a function");
  refuse(isNot(saveAs, "string") || saveAs === "", "saveAs must be a name for the recording");
  refuse(storage && !(saveAs && storage.setItem), "storage must be a Storage, and needs saveAs");
  refuse(
    saveAs && options.keys === undefined,
    "with saveAs, give keys: true to put key codes in the browser's storage, or keys: false",
  );
  refuse(
    (fixedText || finalText) && (onPiece || saveAs),
    "fixedText and finalText need the whole text, so they rule out onPiece and saveAs",
  );
  refuse(
    ![undefined, "physical", "touch"].includes(device),
    'device must be "physical" or "touch"',
    RangeError,
  );
  refuse(
    !Number.isInteger(pieceSize) || pieceSize < MIN_PIECE || pieceSize > MAX_PIECE,
    `pieceSize must be from ${MIN_PIECE} to ${MAX_PIECE}`,
    RangeError,
  );
  const labelOf = fixedText === true ? usualLabel : fixedText || undefined;
  return { keys, passwords, labelOf, finalText, device, onPiece, pieceSize, saveAs, storage, text };
}

// Passes a page's events on to a recording. recorder.d.ts describes the interface.

// Setting a field's value fires no event, so the fields are looked at now and then.
const LOOK_MS = 500;
const SAVE_MS = 5000;

export function record(target, options = {}) {
  if (!target?.querySelectorAll) throw new TypeError("record() needs an element or a document");
  const settings = readOptions(options);
  const view = (target.ownerDocument ?? target).defaultView;
  const listening = new AbortController();
  const checkSecret = watchSecrets(target, view, listening.signal);
  const fields = fieldsIn(target);
  const recording = new Recording(view, settings, fields);
  const { pairing, edits } = recording;
  const editContexts = new WeakSet();
  let latest;

  function listen(source, type, handle, capture = true) {
    const listener = (event) => event.isTrusted && handle(event);
    source.addEventListener(type, listener, { capture, signal: listening.signal });
  }

  function listenInFields(type, handle) {
    listen(target, type, (event) => {
      const field = fieldOf(event);
      if (field) handle(meet(field), event);
    });
  }

  function meet(field) {
    checkSecret(field);
    if (!edits.entries.has(field)) edits.look(field);
    if (field.editContext && !editContexts.has(field.editContext)) follow(field, field.editContext);
    return field;
  }

  function keydown(field, event) {
    // Autofill sends key events with no `key`.
    if (!event.key) return;
    latest = recording.covers(field) ? pairing.keydown(event) : undefined;
    edits.keydown(field, event, latest);
    recording.wrote(latest, field);
    recording.gather(event.timeStamp);
  }

  function keyup(event) {
    if (!event.key) return;
    pairing.keyup(event);
    recording.gather(event.timeStamp);
  }

  function beforeinput(field, event) {
    const inferred = recording.covers(field) ? pairing.beforeinput(event) : undefined;
    edits.beforeinput(field, event, inferred);
    recording.wrote(inferred ?? (latest?.release === null ? latest : undefined), field);
  }

  // An EditContext gets the composition's events in place of its element, and nobody gets `input`.
  function follow(field, context) {
    let composing = false;
    editContexts.add(context);
    listen(context, "compositionstart", () => {
      composing = true;
      pairing.compositionstart({});
    });
    listen(context, "compositionend", () => (composing = false));
    listen(context, "textupdate", ({ type, text, timeStamp }) => {
      const inputType = "insertCompositionText";
      if (composing) beforeinput(field, { type, inputType, data: text, timeStamp });
      edits.look(field, true);
      recording.gather(timeStamp);
    });
  }

  // A canvas holds no selection, so the browser aims its pastes at the body.
  function pasteIntoCanvas(event) {
    const field = view.document.activeElement;
    if (field?.editContext && !fieldOf(event) && edits.entries.has(field))
      edits.paste(field, event);
  }

  // Password managers and scripts announce their edits too, so this one need not be trusted.
  function input(event) {
    const field = fieldOf(event);
    if (!field) return;
    checkSecret(field);
    edits.look(field, event.isTrusted || !edits.entries.has(field));
  }

  function catchUp() {
    if (listening.signal.aborted) return;
    for (const field of edits.entries.keys()) checkSecret(field);
    edits.lookAround();
    recording.prune();
  }

  function save() {
    catchUp();
    recording.save();
  }

  fields.forEach(meet);
  listenInFields("focusin", () => {});
  listenInFields("keydown", keydown);
  listenInFields("beforeinput", beforeinput);
  listenInFields("paste", (field, event) => edits.paste(field, event));
  listen(view, "paste", pasteIntoCanvas);
  listenInFields("drop", (field, event) => edits.paste(field, event));
  listenInFields("dragstart", (field) => edits.dragstart(field));
  listen(target, "dragend", () => edits.settle());
  listen(target, "compositionstart", (event) => pairing.compositionstart(event));
  listen(target, "compositionupdate", (event) => recording.gather(event.timeStamp));
  target.addEventListener("input", input, { capture: true, signal: listening.signal });
  // Tab is released in another field, which may be outside the target.
  listen(view, "keyup", keyup);
  // Not captured, so only the window's own blur arrives.
  listen(view, "blur", () => pairing.blur(), false);
  const timers = [view.setInterval(catchUp, LOOK_MS)];
  if (settings.saveAs) {
    timers.push(view.setInterval(save, SAVE_MS));
    listen(view, "pagehide", save);
    listen(view, "visibilitychange", save);
  }

  function sample() {
    catchUp();
    return recording.sample();
  }

  return {
    sample,
    take() {
      const taken = sample();
      recording.restart();
      return taken;
    },
    fields() {
      catchUp();
      return recording.fields();
    },
    stop() {
      if (listening.signal.aborted) return;
      edits.settle();
      save();
      timers.forEach((timer) => view.clearInterval(timer));
      listening.abort();
    },
  };
}
