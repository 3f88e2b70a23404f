// What the page says. Each verdict is {tone, title, text}, and `passing` if it is soon replaced.

import { signed } from "./charts.js";

const SENTENCES = [
  "The ferry leaves at nine, so we have time for coffee by the harbour.",
  "Someone left a box of old letters on the top shelf of the cupboard.",
  "We planted the beans too early this year and the frost got them all.",
  "Please read through the last page and tell me what you make of it.",
  "The lights went out just as the band was starting its second song.",
  "There is a path behind the church that leads straight up the hill.",
  "He promised to call as soon as he had found somewhere to stay.",
  "After the storm the whole street came out to clear the branches.",
  "They never did find out who had been feeding the cat next door.",
  "Bring a warm coat, because the evenings here are colder than you expect.",
];

export const KINDS = {
  sentence: {
    texts: SENTENCES,
    toEnrol: 3,
    welcome: "Enrol 3 sentences. Then type another, or hand the keyboard over.",
    enrolled: "Sentence enrolled",
    chart: "Each line is a sentence, scored as you type it.",
    rate: "stranger",
    hints: {
      enrol: "Type as you always do, then press Enter. Mistakes are fine.",
      you: "Type this sentence, or any other, then press Enter.",
      guest: "Give someone else the keyboard. The check is not told who is typing.",
    },
  },
  password: {
    texts: ["copper7kettle"],
    toEnrol: 5,
    welcome: "Enrol this made-up password 5 times. Then type it again, or let a guest try it.",
    enrolled: "Entry enrolled",
    chart: "Each mark is one entry of the password.",
    rate: "impostor",
    hints: {
      enrol: "Type this password, then press Enter. Only its timing is sent.",
      you: "Type the password as you did before, then press Enter.",
      guest: "Let someone else type the same password, as a thief would.",
    },
  },
};

// The causes that the verifier names by a code, for someone who has never heard of it.
const CAUSES = {
  missing_holds:
    "Most of these keys were never reported as released, which happens with an input method such as pinyin. " +
    "Your enrolled typing had releases, so switch the input method off, or start again and enrol with it on.",
  constant_holds:
    "Every key was held for the same time, which no finger does. A remote desktop or a key remapper may be making up the releases.",
  constant_gaps: "The keys came at a perfectly even pace. A script or a slow connection may be setting it.",
  bursts:
    "The keys arrived in bursts, so their times are not those of your fingers. A remote desktop or a very busy computer does that.",
  unusual_pace: "That was far faster or slower than any typing that the model knows. Type at your usual pace.",
  misaligned: "That entry does not line up with the enrolled ones. Type the password straight through, one key for each character.",
  key_held_down: "That was mostly one key, held down or repeated, which has no rhythm.",
  coarse_clock: "This browser rounds the times of keys too coarsely. A privacy setting usually does that.",
  not_enrolled: "You enrolled on another kind of keyboard. Touch screens and physical keyboards are enrolled apart.",
  replay: "That has exactly the timing of earlier typing, so it was taken for a recording.",
};
const HINTS = {
  faster_than_usual: "That was much faster than the enrolled typing.",
  slower_than_usual: "That was much slower than the enrolled typing.",
  short_sample: "So few keys give little evidence.",
};

export const CHECKING = { tone: "", title: "Checking…", text: "Waiting for the server.", passing: true };
export const LISTENING = { tone: "", title: "Listening", text: "Press Enter to finish.", passing: true };
export const WATCH_IDLE = "Adds up evidence of another typist, across sentences.";
export const WATCH_INTERRUPTED = "The watch missed some typing, because the server did not answer.";

const sentence = (text) => text.replace(/^./, (first) => first.toUpperCase()).replace(/\.?$/, ".");
const cause = (code, reason) => CAUSES[code] ?? sentence(reason);
const characters = (count) => `${count} character${count === 1 ? "" : "s"}`;

/** What stands in place of the last verdict when the mode changes. */
export function turnOf(who, kind, samples) {
  const { toEnrol, welcome } = KINDS[kind];
  const [title, text] = {
    enrol: samples < toEnrol
      ? ["Show it how you type", welcome]
      : ["Enrol one more", "What is typed next is added to your profile, so keep the keyboard."],
    you: ["Your turn", "Nothing has been checked yet."],
    guest: ["The guest's turn", "Nothing has been checked yet."],
  }[who];
  return { tone: "", title, text };
}

export function enrolled({ samples, keystrokes }, kind, device) {
  const left = KINDS[kind].toEnrol - samples;
  const keyboard = device === "touch" ? "a touch screen" : "a physical keyboard";
  const next = left > 0 ? `${left} more to go.` : "Type again to be checked, or choose Hand over for a guest.";
  return {
    tone: "",
    title: left > 0 ? KINDS[kind].enrolled : "Ready to check",
    text: `${next} It has seen ${keystrokes} keystrokes on ${keyboard}.`,
  };
}

/** Why a sentence has fewer keystrokes than it seems to, from the recorder's `fields()`. */
export function untyped({ characters: length, typed, pasted, repeated }) {
  const restored = length - typed - pasted - repeated;
  return [
    pasted && `Pasted, swiped or suggested text has no rhythm (${characters(pasted)}).`,
    repeated && `A key that is held down counts once (${characters(repeated)} repeated).`,
    restored && `Text that Undo brought back is not scored (${characters(restored)}).`,
  ].filter(Boolean).join(" ");
}

export function tooFew(field, keystrokes, needed) {
  const deleted = field.deleted ? "Typing that was deleted or replaced is not scored." : "";
  const count = `That leaves ${keystrokes} of the ${needed} keystrokes needed.`;
  const causes = `${untyped(field)} ${deleted}`.trim();
  return causes ? `${causes} ${count}` : `Too few keystrokes: ${keystrokes}, and ${needed} are needed.`;
}

/** Why an entry of the password cannot be used, or undefined if it can. */
export function spoiltEntry({ problem }, text) {
  const problems = {
    pasted: "Pasted or filled-in text has no rhythm. Type the whole password.",
    repeated: "A key was held down and repeated. Type each character once.",
    out_of_order: "You went back to insert a character, so the keys no longer line up. Correct with Backspace.",
    composed: "An input method wrote several characters with one key. Switch it off for the password.",
    earlier: "Undo brought some of that text back. Type the whole password.",
  };
  const isRight = text === KINDS.password.texts[0];
  return problems[problem] ?? (isRight ? undefined : "That is not the password shown above.");
}

export function unusable(who, text) {
  return { tone: "inconclusive", title: who === "enrol" ? "Not enrolled" : "Inconclusive", text };
}

/** While a sentence is being typed. */
export function previewed({ decision, score }, keystrokes) {
  const [tone, title] = {
    match: ["you", "Like you so far"],
    no_match: ["guest", "Unlike you so far"],
    inconclusive: ["", "Scoring"],
  }[decision];
  const text = `Score ${signed(score)} after ${keystrokes} keys. Press Enter to finish.`;
  return { tone, title, text, passing: true };
}

export function decided({ decision, score, threshold, reason, code, fmr, hints }, kind) {
  if (decision === "inconclusive") {
    const text = code === "uncalibrated"
      ? `Score ${signed(score)}, but the model has no threshold for this kind of typing, and its scores are unreliable there.`
      : `${cause(code, reason)} That counts neither for you nor against you.`;
    return { tone: decision, title: "Inconclusive", text };
  }
  const [title, side] = decision === "match" ? ["Match", "reaches"] : ["No match", "is below"];
  const rate = `set to let in 1 ${KINDS[kind].rate} in ${Math.round(1 / fmr)}`;
  const text = `Score ${signed(score)} ${side} the threshold of ${signed(threshold)}, ${rate}.`;
  return { tone: decision, title, text: [text, ...hints.flatMap((hint) => HINTS[hint] ?? [])].join(" ") };
}

/** `error` has a `code` if the server refused, and none if it did not answer. */
export function failed(who, error) {
  if (error.code) return unusable(who, cause(error.code, error.message));
  const text = "Is keygait try still running? If you started it again, open the address that it printed.";
  return { tone: "error", title: "No answer", text };
}

/** How the two typists' finished attempts compare, which needs no threshold. */
export function tally(attempts, kind) {
  const finished = attempts.filter((attempt) => attempt.finished);
  const [own, guest] = ["you", "guest"].map((who) =>
    finished.filter((attempt) => attempt.who === who).map(({ points }) => points.at(-1).score),
  );
  if (!own.length || !guest.length) return KINDS[kind].chart;
  const gap = Math.min(...own) - Math.max(...guest);
  return gap > 0
    ? `Your lowest score is ${signed(gap)} above the guest's highest.`
    : "Your scores and the guest's overlap: no threshold would part them.";
}

export function watched({ alarm, evidence, limit, keystrokes, reason, code }) {
  if (alarm) return "Alarm: someone else seems to have taken over.";
  if (code === "uncalibrated") return "The model has no alarm limit for this kind of keyboard.";
  if (code) return `The last few keys were not counted. ${cause(code, reason)}`;
  return `Evidence ${signed(evidence)} of the ${signed(limit)} that raises the alarm, after ${keystrokes} keys.`;
}
