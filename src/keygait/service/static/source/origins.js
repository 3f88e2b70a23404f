// Names the origin of inserted text from its cause. recorder.d.ts says what each origin means.

import { TIDYING, isBlank, isSmall } from "./difference.js";

// One key of an input method, or a choice from a spelling menu, brings no more than this.
const PHRASE = 32;

/** The origin of text that is being written, or nothing for text that may be a copy. */
export function writtenOrigin(change, cause, composition) {
  if (cause?.kind === "composition") return composedOrigin(change, cause, composition);
  if (!change.inserted) return "typed";
  if (!["key", "repeat", "deletion"].includes(cause?.kind) || !isSmall(change)) return undefined;
  if (cause.spent) return change.removed ? "corrected" : "typed";
  // A picker of accents or emoji gives one character, with no key.
  const isKeyed = cause.stroke || [...change.inserted].length === 1 || isBlank(change.inserted);
  return isKeyed ? "typed" : undefined;
}

function composedOrigin({ removed, inserted }, { stroke }, composition) {
  const growth = inserted.length - removed.length;
  const key = stroke?.place ? stroke : composition.stroke;
  if (!key && composition.isSpoken) return "dictated";
  if (key || composition.taps.length) {
    // Android swipes one word at a time, and its clipboard comes in the same way.
    const isClip = key?.dropped && /\S\s+\S/.test(inserted);
    const keys = composition.keys + composition.taps.length;
    return isClip || growth > PHRASE + keys ? "pasted" : "typed";
  }
  // With no key, a composition can only replace text, as a menu of accents does, or be spoken.
  return removed && growth <= 0 ? "corrected" : "dictated";
}

/**
 * The origin of text that was neither written nor found in the document. `isIsolated` says that it
 * alters a text that was there, and does not go on from another insertion that had no cause.
 */
export function newOrigin(change, cause, isIsolated) {
  const kind = cause?.spent && cause.kind !== "paste" ? undefined : cause?.kind;
  // Editors add line breaks of their own, around a paste too.
  if (isBlank(change.inserted) && !(kind === "paste" && isBlank(cause.data))) return "corrected";
  if (kind === "paste") return "pasted";
  if (kind === "undo") return "unknown";
  if (kind === "correction") {
    const isWord = change.inserted.length <= PHRASE && !/\S\s+\S/.test(change.inserted);
    const growth = change.inserted.length - change.removed.length;
    return (isWord && isIsolated) || growth <= TIDYING ? "corrected" : "suggested";
  }
  if (isIsolated && isSmall(change)) return "corrected";
  return kind === "key" && cause.stroke ? "suggested" : "pasted";
}
