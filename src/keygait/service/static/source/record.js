// Passes a page's events on to a recording. recorder.d.ts describes the interface.

import { fieldOf, fieldsIn } from "./fields.js";
import { readOptions } from "./options.js";
import { Recording } from "./recording.js";
import { watchSecrets } from "./secrets.js";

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
