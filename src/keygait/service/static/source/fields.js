// Finds the text fields in a page, and gives a form's fields their labels.

import { holdsCode } from "./secrets.js";

const MAX_LABEL_LENGTH = 64;

/** The text field or editor that an event happened in, if any. */
export function fieldOf(event) {
  const path = event.composedPath();
  if (path[0].matches?.("input, textarea")) return isField(path[0]) ? path[0] : undefined;
  return path.find(isField);
}

export function fieldsIn(target) {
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
export function usualLabel(field) {
  if (field.dataset.keygaitLabel !== undefined) return field.dataset.keygaitLabel;
  if (field.localName !== "input" || field.type === "search" || holdsCode(field)) return null;
  return (field.name || field.id || field.type).slice(0, MAX_LABEL_LENGTH);
}
