// Passes a page's events on to a recording. recorder.d.ts describes the interface.

import { adapterBehind, adapterFor } from "./source/editors.js";
import { fieldOf, fieldsIn, isField, rootsOf } from "./source/fields.js";
import { readOptions } from "./source/options.js";
import { Recording } from "./source/recording.js";
import { watchSecrets } from "./source/secrets.js";
import { Texts } from "./source/texts.js";

// Setting a field's value fires no event, so the fields are looked at now and then.
const LOOK_MS = 500;
const SAVE_MS = 5000;

export function record(given, options = {}) {
  const adapter = given && !given.querySelectorAll ? adapterFor(given) : undefined;
  const target = adapter?.element ?? given;
  if (!target?.querySelectorAll) {
    throw new TypeError("record() needs an element, a document or an editor that has started");
  }
  if (target.localName === "iframe" && !target.contentDocument) {
    throw new TypeError("record() cannot see into another origin's iframe: call it inside");
  }
  const settings = readOptions(options);
  const view = windowOf(target);
  const listening = new AbortController();
  const { signal } = listening;
  const texts = new Texts(target, settings.text);
  const recording = new Recording(view, settings, texts);
  const { pairing, changes } = recording;
  const { causes } = changes;
  const secrets = watchSecrets(view, signal);
  const [roots, frames] = [new Set(), new WeakSet()];
  const [followed, editContexts] = [new WeakSet(), new WeakSet()];
  let latest;

  /** Listens in the target, and in each editor's frame that has appeared in it. */
  function attach() {
    for (const root of rootsOf(target)) {
      if (roots.has(root)) continue;
      roots.add(root);
      secrets.watch(root);
      listenIn(root);
    }
  }

  function listenIn(root) {
    const frame = windowOf(root);
    const inFields = (type, handle) =>
      listen(root, type, (event) => {
        const field = fieldOf(event);
        if (field) handle(meet(field), event);
      });
    inFields("focusin", () => {});
    inFields("keydown", keydown);
    inFields("beforeinput", beforeinput);
    inFields("paste", (field, event) => changes.paste(field, event));
    inFields("drop", (field, event) => changes.paste(field, event));
    inFields("dragstart", (field) => causes.dragstart(field));
    inFields("compositionstart", compositionstart);
    listen(root, "dragend", () => causes.dragend());
    listen(root, "compositionupdate", (event) => recording.gather(event.timeStamp));
    // Password managers announce their edits too, and Chromium ends compositions untrusted.
    root.addEventListener("input", input, { capture: true, signal });
    root.addEventListener("compositionend", compositionend, { capture: true, signal });
    if (frames.has(frame)) return;
    frames.add(frame);
    listen(frame, "paste", pasteIntoCanvas);
    // Tab is released in another field, which may be outside the target.
    listen(frame, "keyup", keyup);
    // Not captured, so only the window's own blur arrives.
    listen(frame, "blur", () => pairing.blur(), false);
    // The focus may be going to an editor that has only just started, or to its frame.
    listen(frame, "focusin", attach);
    listen(frame, "blur", attach, false);
  }

  function listen(source, type, handle, capture = true) {
    const frame = windowOf(source) ?? view;
    const lead = frame === view ? 0 : view.performance.now() - frame.performance.now();
    const listener = (event) => event.isTrusted && handle(lead ? delayed(event, lead) : event);
    source.addEventListener(type, listener, { capture, signal });
  }

  function meet(field) {
    secrets.check(field);
    if (!field.matches("input, textarea") && !followed.has(field)) followEditor(field);
    if (field.editContext && !editContexts.has(field.editContext)) followContext(field);
    if (!changes.entries.has(field)) changes.look(field);
    return field;
  }

  // Rich editors change their text with no `input` event.
  function followEditor(field) {
    followed.add(field);
    const editor = field === adapter?.element ? adapter : adapterBehind(field);
    const look = () => signal.aborted || changes.look(field);
    texts.adopt(field, editor);
    const observer = new view.MutationObserver(look);
    // A `text` function may change the page itself, as TinyMCE's does, and would never rest.
    const changed = { childList: true, characterData: true, subtree: true };
    if (!settings.text) observer.observe(field, changed);
    const unsubscribe = editor?.subscribe?.(look);
    signal.addEventListener("abort", () => {
      observer.disconnect();
      unsubscribe?.();
    });
  }

  // An EditContext gets the composition's events in place of its element, and nobody gets `input`.
  function followContext(field) {
    const context = field.editContext;
    editContexts.add(context);
    listen(context, "compositionstart", () => compositionstart(field, {}));
    listen(context, "compositionend", compositionend);
    listen(context, "textupdate", ({ type, text, timeStamp }) => {
      const inputType = "insertCompositionText";
      if (causes.composition.open) beforeinput(field, { type, inputType, data: text, timeStamp });
      changes.look(field);
      recording.gather(timeStamp);
    });
  }

  function keydown(field, event) {
    // Autofill sends key events with no `key`. A closed component in an editor may hide a secret.
    if (!event.key || !isField(event.composedPath()[0])) return;
    latest = recording.covers(field) ? pairing.keydown(event) : undefined;
    changes.keydown(field, event, latest);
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
    causes.beforeinput(field, event, inferred);
    recording.wrote(inferred ?? (latest?.release === null ? latest : undefined), field);
  }

  function input(event) {
    const field = fieldOf(event);
    if (!field) return;
    if (field.matches("input, textarea")) secrets.check(field);
    else meet(field);
    changes.look(field, event);
  }

  function compositionstart(field, event) {
    pairing.compositionstart(event);
    causes.compositionstart(field, event);
  }

  function compositionend() {
    causes.compositionend();
  }

  // A canvas holds no selection, so the browser aims its pastes at the body.
  function pasteIntoCanvas(event) {
    const field = view.document.activeElement;
    if (field?.editContext && !fieldOf(event) && changes.entries.has(field)) {
      changes.paste(field, event);
    }
  }

  function meetAll() {
    attach();
    for (const root of roots) fieldsIn(root).forEach(meet);
  }

  function catchUp() {
    if (signal.aborted) return;
    attach();
    for (const field of changes.entries.keys()) secrets.check(field);
    changes.lookAround();
    recording.prune();
  }

  /** A method that first takes in whatever has changed unannounced. */
  function upToDate(read) {
    return (...options) => {
      // A saved recording's editor may have started late, and never had the focus.
      if (settings.saveAs && !signal.aborted) meetAll();
      catchUp();
      return read(...options);
    };
  }

  function save() {
    catchUp();
    recording.save();
  }

  meetAll();
  recording.start();
  const timers = [view.setInterval(catchUp, LOOK_MS)];
  if (settings.saveAs) {
    timers.push(view.setInterval(save, SAVE_MS));
    listen(view, "pagehide", save);
    listen(view, "visibilitychange", save);
  }

  return {
    sample: upToDate(() => recording.sample()),
    take: upToDate(() => recording.take()),
    takeNew: upToDate(({ final = signal.aborted } = {}) => recording.takeNew(final)),
    text: upToDate(() => recording.text()),
    fields: upToDate(() => recording.fields()),
    stop() {
      if (signal.aborted) return;
      causes.settle();
      save();
      timers.forEach((timer) => view.clearInterval(timer));
      listening.abort();
    },
  };
}

function windowOf(node) {
  return node.window === node ? node : (node.ownerDocument ?? node).defaultView;
}

/** An event from a frame, whose clock started later, on the clock of the page. */
function delayed(event, ms) {
  return new Proxy(event, {
    get(_, name) {
      const value = name === "timeStamp" ? event.timeStamp + ms : event[name];
      return typeof value === "function" ? value.bind(event) : value;
    },
  });
}
