// Names the origin of inserted text from its cause. recorder.d.ts says what each origin means.

import { TIDYING, isBlank, isSmall } from "./difference.js";

// One key of an input method, or a choice from a spelling menu, brings no more than this.
const PHRASE = 32;

/** The origin of text that is being written, or nothing for text that may be a copy. */
export function writtenOrigin(change, cause, composition) {
  if (cause?.kind === "composition") return composedOrigin(change, cause, composition);
  if (!["key", "repeat", "deletion"].includes(cause?.kind) || !isSmall(change)) return undefined;
  if (cause.spent) return change.removed ? "corrected" : "typed";
  // A picker of accents or emoji gives one character, with no key.
  const isKeyed = cause.stroke || [...change.inserted].length === 1 || isBlank(change.inserted);
  return isKeyed ? "typed" : undefined;
}

function composedOrigin({ removed, inserted }, { stroke }, composition) {
  const growth = inserted.length - removed.length;
  const key = stroke?.place ? stroke : composition.stroke;
  if (key || composition.taps.length > 1) {
    // Android swipes one word at a time, and its clipboard comes in the same way.
    const isClip = key?.dropped && /\S\s+\S/.test(inserted);
    return isClip || growth > PHRASE + composition.keys ? "pasted" : "typed";
  }
  if (composition.isSpoken) return "dictated";
  if (stroke) return "typed";
  return removed && growth <= 0 ? "corrected" : "dictated";
}

/**
 * The origin of text that was neither written nor found in the document. `isIsolated` says that it
 * replaces text or stands amid text, and does not go on from another change that had no cause.
 */
export function newOrigin(change, cause, isIsolated) {
  const kind = cause?.spent && cause.kind !== "paste" ? undefined : cause?.kind;
  if (kind === "paste") return "pasted";
  if (isBlank(change.inserted)) return "corrected";
  if (kind === "undo") return "unknown";
  if (kind === "correction") {
    const isWord = change.inserted.length <= PHRASE && !/\S\s+\S/.test(change.inserted);
    const growth = change.inserted.length - change.removed.length;
    return (isWord && isIsolated) || growth <= TIDYING ? "corrected" : "suggested";
  }
  if (isIsolated && isSmall(change)) return "corrected";
  return kind === "key" && cause.stroke ? "suggested" : "pasted";
}
