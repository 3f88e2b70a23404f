// Which key an event names, and where that key is on the keyboard.

export const BACKSPACE = 8;
const COMPOSING = 229;
/** The places of presses that name no key: from an on-screen keyboard, and from an input method. */
export const ON_SCREEN = "unidentified";
export const INPUT_METHOD = "process";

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
export function placeOf({ key, code, keyCode }) {
  if (code && code !== "Unidentified") return code;
  if (keyCode === COMPOSING) return key === "Process" ? INPUT_METHOD : ON_SCREEN;
  // Firefox, resisting fingerprinting, gives only the name of a key that US keyboards lack.
  return keyCode ? `key ${keyCode}` : key.toLowerCase();
}

/** The keyCode that most browsers give the key, or null. */
export function keyOf({ key, code, keyCode }) {
  if (!keyCode || keyCode === COMPOSING) {
    return namedKey((code ?? "").replace(/^(Key|Digit)/, "")) ?? namedKey(key);
  }
  if (key === "AudioVolumeMute") return 173;
  return FIREFOX_KEYS[keyCode] ?? (keyCode < 256 ? keyCode : null);
}

export function namedKey(name) {
  if (/^[a-z0-9]$/i.test(name)) return name.toUpperCase().charCodeAt(0);
  const sign = name.length === 1 && Object.keys(SIGNS).find((key) => SIGNS[key].includes(name));
  return sign ? Number(sign) : (NAMED_KEYS[name] ?? null);
}

/** Whether the key writes a digit, a sign or a character that US keyboards lack. */
export function isSign(key, place) {
  return key in SIGNS || [...place].length === 1;
}

export function isLetter(key) {
  return key >= 65 && key <= 90;
}
