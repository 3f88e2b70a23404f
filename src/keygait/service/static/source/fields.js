// Finds the text fields in a page, and gives a form's fields their labels.

import { REPLACEMENT, hostsOf, ownersOf, settingOf } from "./ancestors.js";
import { holdsCode } from "./secrets.js";

const MAX_LABEL_LENGTH = 64;
// An editor's boxes for links, formulas and searches hold no part of the document.
const EDITOR_CONTROLS = ".ql-tooltip *, .cm-panels *, .ck-input, .tox-dialog *";

/** Where the target's events arrive: in it, in an editor that stands for it, and in their frames. */
export function rootsOf(target) {
  if (target.localName === "iframe") return [target, target.contentDocument].filter(Boolean);
  const next = target.nextElementSibling;
  const roots =
    next?.matches(REPLACEMENT) && !target.checkVisibility?.() ? [target, next] : [target];
  const frames = roots.flatMap((root) => [...root.querySelectorAll("iframe")]);
  const pages = frames.map((frame) => frame.contentDocument);
  return [...roots, ...pages.filter((page) => page?.body?.isContentEditable)];
}

/** The text field or editor that an event happened in, if any. A table's cell is part of one. */
export function fieldOf(event) {
  const path = event.composedPath();
  if (path[0].matches?.("input, textarea")) return isField(path[0]) ? path[0] : undefined;
  return path.findLast(isField);
}

export function fieldsIn(target) {
  const focused = (target.ownerDocument ?? target).activeElement;
  const candidates = [target, ...target.querySelectorAll("input, textarea, [contenteditable]")];
  // An editor may be read-only until its draft has loaded.
  const isLocked = (node) => node === target && node.matches?.("textarea, [contenteditable]");
  if (target.contains(focused)) candidates.push(focused);
  const fields = candidates.filter((node) => isField(node) || isLocked(node));
  const editors = fields.filter((field) => field.isContentEditable);
  const isPart = (field) => editors.some((editor) => editor !== field && editor.contains(field));
  return fields.filter((field) => field.matches("input, textarea") || !isPart(field));
}

export function isField(node) {
  if (node.editContext) return true;
  if (node.matches?.("input, textarea")) return node.matches(`:read-write:not(${EDITOR_CONTROLS})`);
  // In a document with `designMode` on, even the root is editable, but the focus is on the body.
  if (node.localName === "html" || !node.isContentEditable) return false;
  return node.localName === "body" || !node.parentElement?.isContentEditable;
}

/** A one-line field is a fixed text, under its name. Anything longer is free typing. */
export function usualLabel(field) {
  const labelled = [field, ...ownersOf(field)].find((one) => "keygaitLabel" in one.dataset);
  if (labelled) return labelled.dataset.keygaitLabel;
  if (field.localName !== "input" || field.type === "search" || holdsCode(field)) return null;
  const name = [field, ...hostsOf(field)].map((one) => settingOf(one, "name")).find(Boolean);
  return (name || field.id || field.type).slice(0, MAX_LABEL_LENGTH);
}
