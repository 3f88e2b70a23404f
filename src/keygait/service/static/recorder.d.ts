export type Device = "physical" | "touch";

/** The body that the service's routes take. Times are milliseconds from the first press. */
export interface Sample {
  press_ms: number[];
  /** `null` where the release is unknown, which on a touch screen is everywhere. */
  release_ms: (number | null)[];
  /** Browser `keyCode`s, which spell out the text. `null` where unknown or left out. */
  keys: (number | null)[];
  device: Device;
  /** With `fixedText`: each keystroke's label, or `null` for free typing. Absent if none has one. */
  fixed_text?: (string | null)[];
  /** When text arrived without being typed, and how much. Absent if none did. */
  pastes?: [at_ms: number, characters: number][];
}

export interface RecorderOptions {
  /** `false` leaves out every key code, at a cost in accuracy. Default: `true`. */
  keys?: boolean;
  /** `true` records the timing of secret fields, and never their keys. Default: `false`,
   * or `true` with `fixedText`. */
  passwords?: boolean;
  /** Labels each one-line field's keystrokes with its name, and keeps one for each character.
   * A function gives the label itself, or `null` for free typing. Default: `false`. */
  fixedText?: boolean | ((field: HTMLElement) => string | null | undefined);
  /** `true` keeps only the free typing that wrote the text as it stands. Default: `false`. */
  finalText?: boolean;
  /** The kind of keyboard, where the application knows it. Default: told from the events. */
  device?: Device;
  /** Receives each `pieceSize` keystrokes, for a watch. The recorder then forgets them. */
  onPiece?: (piece: Sample) => void;
  /** From 10 to 5,000. Default: 25. */
  pieceSize?: number;
  /** A name under which the recording outlives a reload. `keys` must then be given. */
  saveAs?: string;
  /** Where `saveAs` keeps the recording. Default: `sessionStorage`. */
  storage?: Pick<Storage, "getItem" | "setItem" | "removeItem">;
  /** An editor's whole text, for one that keeps only part of it in the page. */
  text?: (field: HTMLElement) => string | undefined;
}

/** Why a field's text is not one keystroke a character, in order. */
export type Problem = "empty" | "pasted" | "repeated" | "earlier" | "composed" | "out_of_order";

/** How the text in one field came to be there. The numbers count characters. */
export interface Field {
  field: HTMLElement;
  /** With `fixedText`, the field's label. */
  label: string | null;
  characters: number;
  /** Those that a keystroke wrote since the last `take`. */
  typed: number;
  /** Those that were pasted, dropped, filled in, swiped or added by a script. */
  pasted: number;
  /** Those that a held key repeated. */
  repeated: number;
  /** Those that were typed and then deleted or replaced. They are not among `characters`. */
  deleted: number;
  /** A field that has a label and a problem gives no keystrokes. */
  problem: Problem | null;
}

export interface Recorder {
  /** The latest 50,000 keystrokes at most, or `null` if nothing was typed. */
  sample(): Sample | null;
  /** The same as `sample`, and the next sample starts empty. */
  take(): Sample | null;
  /** What happened in each recorded field, so that a page can say why a sample is short. */
  fields(): Field[];
  /** Stop listening. What was recorded can still be read. */
  stop(): void;
}

/** Record the typing in a text field, or in every text field inside an element or document. */
export function record(target: Element | Document, options?: RecorderOptions): Recorder;
