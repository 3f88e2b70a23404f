// Checks the options of record(), and fills in their defaults.

import { usualLabel } from "./fields.js";

const [MIN_PIECE, MAX_PIECE] = [10, 5000];

export function readOptions(options) {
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
    resume,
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
    resume !== undefined && !(resume?.edits >= 0 && Array.isArray(resume.cuts ?? [])),
    "resume must be { edits, cuts }: how many edits the text has had, and the latest piece's cuts",
  );
  refuse(
    resume && (fixedText || finalText || onPiece || saveAs),
    "resume rules out fixedText, finalText, onPiece and saveAs",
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
  return { ...options, keys, passwords, labelOf, finalText, pieceSize };
}
