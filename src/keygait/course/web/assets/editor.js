// The student's editor. It logs each change to the text at once, and the recording beside it.

import * as outbox from "./outbox.js";
import { record } from "./recorder.js";
import { post } from "./session.js";

const ASK_MS = 15_000;
// The recording of a change this long is kept at once, so that a crash cannot part them.
const LONG_CHANGE = 10;
const UNSAVED = "Your latest words are not on the server yet.";

export class Editor {
  #listening = new AbortController();
  #log;
  #recorder;
  #text = "";
  #heardAt = 0;
  #isOpening = false;
  #isOver = false;

  constructor(root) {
    this.root = root;
    this.area = root.querySelector("textarea");
    this.assignment = root.dataset.editor;
  }

  async start() {
    this.#begin(await post(`/write/${this.assignment}/runs`, {}));
    const listen = (target, type, handle) =>
      target.addEventListener(type, handle, { signal: this.#listening.signal });
    listen(this.area, "input", () => this.#changed());
    listen(window, "keygait-sending", () => this.#tick());
    listen(window, "focus", () => this.#ask());
    listen(window, "blur", () => this.#leave());
    listen(window, "pagehide", () => this.#leave());
    listen(document, "visibilitychange", () => (document.hidden ? this.#leave() : this.#ask()));
    listen(window, "beforeunload", (event) => {
      if (!this.#log.isSaved && (!outbox.isKept || this.#part("trouble").textContent)) {
        event.preventDefault();
      }
    });
    this.area.focus({ preventScroll: !this.#text });
  }

  /** Nothing can be typed while another page loads, which might show the text without it. */
  pause(isPaused) {
    this.area.readOnly = isPaused || this.#isOver;
    if (isPaused) this.#takeRecording(true);
  }

  stop() {
    this.#listening.abort();
    this.#end();
  }

  #begin(run) {
    this.area.value = run.text;
    this.#text = this.area.value;
    this.#log = new outbox.Log(this.assignment, run.id, this);
    // A text area has its own way with line ends, and the server's copy must follow it.
    if (this.#text !== run.text) this.#log.add(difference(run.text, this.#text));
    // The recorder looks only at fields that can be written in.
    this.pause(false);
    const resume = { edits: run.edits, cuts: run.cuts };
    this.#recorder = run.recorded ? record(this.area, { resume }) : undefined;
    this.#heardAt = performance.now();
    this.#part("parted").hidden = !run.others;
    this.#showSaved(run.saved_at && run.saved_at * 1000);
    this.#showEnough(run.keystrokes);
    this.#showWords();
  }

  #end() {
    if (!this.#log) return;
    this.#takeRecording(true);
    this.#recorder?.stop();
    this.#recorder = this.#log.listener = undefined;
  }

  #changed() {
    const change = this.#takeChange();
    if (change?.[2].length >= LONG_CHANGE) this.#takeRecording(false);
    if (change && !this.#part("trouble").textContent) this.root.dataset.state = "waiting";
    this.#part("full").hidden = this.#text.length < this.area.maxLength;
    this.#showWords();
  }

  #takeChange() {
    if (this.area.value === this.#text) return undefined;
    const change = difference(this.#text, this.area.value);
    this.#text = this.area.value;
    this.#log.add(change);
    return change;
  }

  #takeRecording(final) {
    if (!this.#log) return;
    this.#takeChange();
    const piece = this.#recorder?.takeNew({ final });
    if (!piece) return;
    const clock = (time) => (time === null ? null : this.#log.clock(time));
    const entry = {
      press_ms: piece.press_ms.map(clock),
      release_ms: piece.release_ms.map(clock),
      keys: piece.keys,
      device: piece.device,
      edits: piece.edits.map((edit) => ({ ...edit, at_ms: clock(edit.at_ms) })),
    };
    this.#log.add(entry, piece.cuts);
  }

  #tick() {
    this.#takeRecording(false);
    if (!document.hidden && performance.now() > this.#heardAt + ASK_MS) this.#ask();
  }

  #ask() {
    this.#heardAt = performance.now();
    if (this.#log.isSaved) this.#log.ask();
  }

  #leave() {
    this.#takeRecording(true);
    outbox.flushAtOnce();
  }

  saved(answer, hadEntries) {
    this.#heardAt = performance.now();
    this.#part("trouble").textContent = "";
    this.#showSaved(hadEntries && Date.now());
    if (!answer.recorded) {
      this.#recorder?.stop();
      this.#recorder = undefined;
    }
    this.#isOver = answer.handed_in || !answer.open;
    this.#showEnough(answer.keystrokes);
    this.#part("handed-in").hidden = !answer.handed_in;
    this.#part("closed").hidden = answer.open || answer.handed_in;
    if (this.#isOver || !document.body.ariaBusy) this.area.readOnly = this.#isOver;
    if (answer.standing === "parted") this.#part("parted").hidden = false;
    if (answer.standing === "behind" && !this.#isOver && document.hasFocus()) this.#reopen(false);
  }

  failed(refusal) {
    if (refusal.code === "out_of_step" || refusal.status === 404) this.#reopen(true);
    if (this.#log.isSaved && !refusal.status) return;
    const copy = outbox.isKept
      ? "They are kept in this browser, and will be sent as soon as they can be."
      : "Keep this page open until they are.";
    const trouble = `${refusal.message} ${this.#log.isSaved ? "" : `${UNSAVED} ${copy}`}`;
    this.root.dataset.state = "trouble";
    // A screen reader would say it again at every attempt.
    if (this.#part("trouble").textContent !== trouble) this.#part("trouble").textContent = trouble;
  }

  /** Carry on from the server's latest text or, if it has lost this run, from the text here. */
  async #reopen(isLost) {
    if (this.#isOpening) return;
    this.#isOpening = true;
    const [before, log] = [this.area.value, this.#log];
    try {
      const run = await post(`/write/${this.assignment}/runs`, {});
      const mine = this.area.value;
      if (this.#listening.signal.aborted || (!isLost && (mine !== before || !log.isSaved))) return;
      this.#end();
      if (!isLost) return this.#begin(run);
      log.discard();
      this.#begin({ ...run, text: mine });
      this.#log.add(difference(run.text, mine));
    } catch {
      // The next answer or failure tries again.
    } finally {
      this.#isOpening = false;
    }
  }

  #part(name) {
    return this.root.querySelector(`[data-${name}]`);
  }

  #showSaved(time) {
    this.root.dataset.state = this.#log.isSaved ? "saved" : "waiting";
    if (!time) return;
    const isToday = new Date(time).toDateString() === new Date().toDateString();
    const style = { dateStyle: isToday ? undefined : "medium", timeStyle: "medium" };
    this.#part("saved").textContent = `Last saved ${new Date(time).toLocaleString([], style)}`;
  }

  #showEnough(keystrokes) {
    const short = this.#part("short");
    if (!short) return;
    const meter = short.querySelector("progress");
    meter.value = keystrokes;
    short.hidden = this.#isOver || keystrokes >= meter.max;
  }

  #showWords() {
    const words = this.#text.match(/\S+/g)?.length ?? 0;
    this.#part("words").textContent = `${words.toLocaleString()} word${words === 1 ? "" : "s"}`;
  }
}

/** The one change that turns a text into another. It never splits a pair of surrogates. */
export function difference(before, after) {
  const most = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < most && before[head] === after[head]) head += 1;
  if (head && /[\ud800-\udbff]/.test(before[head - 1])) head -= 1;
  while (tail < most - head && before.at(-1 - tail) === after.at(-1 - tail)) tail += 1;
  if (tail && /[\udc00-\udfff]/.test(before.at(-tail))) tail -= 1;
  const inserted = after.slice(head, after.length - tail).replace(/\p{Surrogate}/gu, "\ufffd");
  return [head, before.length - head - tail, inserted];
}
