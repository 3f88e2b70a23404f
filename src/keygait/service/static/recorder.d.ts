export type Device = "physical" | "touch";

/** Where inserted text came from. */
export type Origin =
  /** Keys, input methods and swiped words. */
  | "typed"
  /** A small repair by a spelling checker, an extension or the editor. */
  | "corrected"
  /** A composition that grew by whole words with no keys. */
  | "dictated"
  /** From outside the document, by the clipboard, a drop, autofill or a script. */
  | "pasted"
  /** A completion that one key or click accepted. */
  | "suggested"
  /** There before the recording began. */
  | "given"
  /** The document's own text, cut, copied or dragged. It keeps the origin that it had. */
  | "moved"
  /** Brought back by undo or redo. It keeps the origin that it had. */
  | "restored"
  | "unknown";

/** One change to the text, in UTF-16 units. Edits apply in order to a text that starts empty. */
export interface Edit {
  at_ms: number;
  position: number;
  deleted: number;
  inserted: number;
  origin: Origin;
  /** Where moved or restored text stood just before the edit that many places earlier. */
  source?: [edits_ago: number, position: number];
}

/** A passage that was removed. It holds no text, but a guess at the text can be tested on it. */
export type Cut = [edit: number, position: number, length: number, hash: number];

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
  /** Every change to the text. Absent with `fixedText` or `onPiece`, and where a secret was typed. */
  edits?: Edit[];
}

/** What is new since the last piece. Times are Unix milliseconds, by the page's clock. */
export interface Piece extends Pick<Sample, "press_ms" | "release_ms" | "keys" | "device"> {
  edits: Edit[];
  /** The latest passages that were removed. Keep the last piece's list for `resume`. */
  cuts: Cut[];
  /** The page's clock when the piece was taken. */
  now_ms: number;
}

/** An instance of ProseMirror's or CodeMirror's view, TipTap, Quill, CKEditor, Lexical or TinyMCE. */
export type Editor = object;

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
  /** The whole text of an editor that has no adapter, and keeps only part of it in the page. */
  text?: (field: HTMLElement) => string | undefined;
  /** Carries on from pieces that hold this many `edits`, and that explain the text that is there. */
  resume?: { edits: number; cuts?: Cut[] };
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
  /** The latest 50,000 keystrokes at most, or `null` if nothing was written. */
  sample(): Sample | null;
  /** The same as `sample`, and the next sample starts empty. */
  take(): Sample | null;
  /** With `resume`: what is new, or `null`. A key that is down waits, unless this is `final`. */
  takeNew(options?: { final?: boolean }): Piece | null;
  /** The text that the edits lead to, with a line break between fields. It holds no secret. */
  text(): string;
  /** What happened in each recorded field, so that a page can say why a sample is short. */
  fields(): Field[];
  /** Stop listening. What was recorded can still be read. */
  stop(): void;
}

/** Record a text field or an editor, or every one that is inside an element or document. */
export function record(target: Element | Document | Editor, options?: RecorderOptions): Recorder;
