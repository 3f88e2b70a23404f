import { describePace, drawEntries, drawRhythm, drawSentences, signed } from "./charts.js";
import { record } from "./recorder.js";
import { Server } from "./server.js";
import * as wording from "./wording.js";

const MIN_KEYSTROKES = 15;
const KEYSTROKES_A_PREVIEW = 4;
const ATTEMPTS_DRAWN = 8;
const RECORDING = {
  sentence: { finalText: true },
  password: { fixedText: () => "password", keys: false },
};

const byId = (id) => document.getElementById(id);
const [desk, typed] = [byId("desk"), byId("typed")];
const { mode, kind } = desk.elements;
const server = new Server({ opened, restarted, busy });
// For each kind of text: what is enrolled, and what has been tried since.
let profiles;
let attempt, recorder, pieces, lastWatched, devices, device;
// Counts the changes of mode, so that one typist's late answer is not shown to the next.
let turn = 0;

const newProfile = () => ({ samples: 0, texts: 0, attempts: [], threshold: null, enrolled: null, latest: null });
const profile = () => profiles[kind.value];
const isReady = (name) => profiles[name].samples >= wording.KINDS[name].toEnrol;

function prompt() {
  const { texts } = wording.KINDS[kind.value];
  return texts[profile().texts % texts.length];
}

function opened(calibrated) {
  devices = calibrated;
  // A guess, so that a phone's owner is told before enrolling. The typing then settles it.
  showDevice(device ?? (matchMedia("(pointer: coarse)").matches ? "touch" : "physical"));
}

function busy(isBusy) {
  desk.ariaBusy = String(isBusy);
  drawAttempts();
}

function say({ tone, title, text, passing }, note = "") {
  // A screen reader must not talk over the typing.
  byId("verdict").ariaLive = passing ? "off" : "polite";
  byId("verdict").dataset.tone = tone;
  byId("decision").textContent = title;
  byId("reason").textContent = `${text} ${note}`.trim();
}

/** A `say` for an answer that is yet to come. It is silent once the keyboard has changed hands. */
function sayInThisTurn() {
  const asked = turn;
  return (...verdict) => asked === turn && say(...verdict);
}

function drawAttempts() {
  const { attempts, threshold } = profile();
  const scored = attempts.filter(({ points }) => points.length);
  const draw = kind.value === "password" ? drawEntries : drawSentences;
  draw(byId("scores"), scored.slice(-ATTEMPTS_DRAWN), threshold);
  byId("tally").textContent = wording.tally(scored, kind.value);
  byId("threshold").hidden = threshold === null;
  byId("threshold").textContent = `Threshold ${signed(threshold ?? 0)}`;
}

function drawRhythmOf(which) {
  const characters = kind.value === "password" ? prompt().length : Infinity;
  drawRhythm(byId(`${which}-rhythm`), profile()[which], characters);
  byId(`${which}-pace`).textContent = describePace(profile()[which]);
}

function drawProfile() {
  const [{ samples }, { toEnrol }] = [profile(), wording.KINDS[kind.value]];
  byId("enrolled").textContent = samples > toEnrol ? samples : `${samples} of ${toEnrol}`;
  for (const choice of mode) choice.disabled = choice.value !== "enrol" && !isReady(kind.value);
  drawAttempts();
  ["enrolled", "latest"].forEach(drawRhythmOf);
}

function drawPrompt() {
  byId("done").textContent = prompt().slice(0, typed.value.length);
  byId("ahead").textContent = prompt().slice(typed.value.length);
}

function showDevice(seen = device) {
  device = seen;
  byId("touch").hidden = device !== "touch" || !devices || devices[kind.value].includes("touch");
}

function restarted() {
  beginVisit();
  byId("notice").hidden = false;
}

function beginVisit() {
  profiles = { sentence: newProfile(), password: newProfile() };
  lastWatched = null;
  changeKind();
}

function changeKind() {
  desk.dataset.kind = kind.value;
  recorder?.stop();
  recorder = record(typed, RECORDING[kind.value]);
  // A guest who changes the kind of text stays a guest.
  if (!isReady(kind.value)) mode.value = "enrol";
  else if (mode.value === "enrol") mode.value = "you";
  changeTurn();
  drawProfile();
  showDevice();
  showWatch();
}

function changeTurn() {
  turn += 1;
  applyMode();
  beginAttempt();
  say(wording.turnOf(mode.value, kind.value, profile().samples));
}

function applyMode() {
  desk.dataset.who = mode.value;
  byId("hint").textContent = wording.KINDS[kind.value].hints[mode.value];
  pieces?.stop();
  const isWatched = mode.value !== "enrol" && kind.value === "sentence";
  pieces = isWatched ? record(typed, { onPiece: watch, pieceSize: 10 }) : null;
}

function beginAttempt() {
  typed.value = "";
  recorder.take();
  attempt = { who: mode.value, kind: kind.value, points: [], keystrokes: 0, previewed: 0, finished: false };
  profile().attempts.push(attempt);
  drawPrompt();
}

function plot({ points, kind }, sample, result) {
  if (result.score === null) return;
  points.push({ keystrokes: sample.press_ms.length, score: result.score });
  profiles[kind].threshold = result.threshold;
}

function follow() {
  drawPrompt();
  const sample = recorder.sample();
  const count = sample?.press_ms.length ?? 0;
  if (count < attempt.keystrokes) withdrawPreviews(count);
  // The last verdict says nothing about whoever is typing now.
  else if (typed.value && !attempt.keystrokes) say(wording.LISTENING);
  attempt.keystrokes = count;
  if (!sample) return;
  byId("latest").dataset.who = mode.value;
  profile().latest = sample;
  drawRhythmOf("latest");
  // On iOS, a key that is still down looks like a physical one.
  if (count > 3) showDevice(sample.device);
  const isDue = count >= Math.max(MIN_KEYSTROKES, attempt.previewed + KEYSTROKES_A_PREVIEW);
  if (isDue && attempt.who !== "enrol" && attempt.kind === "sentence") preview(attempt, sample);
}

/** Takes back the scores of text that has been deleted, and of any that are on their way. */
function withdrawPreviews(keystrokes) {
  attempt.points = attempt.points.filter((point) => point.keystrokes <= keystrokes);
  attempt.previewed = attempt.points.at(-1)?.keystrokes ?? 0;
  say(wording.LISTENING);
  drawAttempts();
}

function preview(current, sample) {
  const [{ points }, count] = [current, sample.press_ms.length];
  current.previewed = count;
  const show = (result) => {
    if (!result || points !== current.points) return;
    plot(current, sample, result);
    if (current === attempt) say(wording.previewed(result, count));
  };
  // A refusal is left for the verdict to explain.
  const failed = (error) => current === attempt && say(error.code ? wording.LISTENING : wording.failed(current.who, error));
  server.call("preview", sample, show, failed);
}

function finishAttempt(event) {
  event.preventDefault();
  const [current, text, [field]] = [attempt, typed.value, recorder.fields()];
  const sample = recorder.take();
  if (text) profile().texts += 1;
  beginAttempt();
  typed.focus();
  if (!text) return;
  const problem = problemOf(current, field, sample, text);
  if (problem) return say(wording.unusable(current.who, problem));

  const [tell, note] = [sayInThisTurn(), wording.untyped(field)];
  const failed = (error) => tell(wording.failed(current.who, error));
  const enrolled = (enrolment) => {
    keepEnrolment(current.kind, sample, enrolment);
    tell(wording.enrolled(enrolment, current.kind, sample.device), note);
  };
  const decided = (result) => {
    plot(current, sample, result);
    current.finished = result.score !== null;
    tell(wording.decided(result, current.kind), note);
  };
  say(wording.CHECKING);
  if (current.who === "enrol") server.call("enrol", sample, enrolled, failed);
  else server.call("verify", sample, decided, failed);
}

function problemOf({ kind }, field, sample, text) {
  if (kind === "password") return wording.spoiltEntry(field, text);
  const count = sample?.press_ms.length ?? 0;
  return count < MIN_KEYSTROKES ? wording.tooFew(field, count, MIN_KEYSTROKES) : undefined;
}

function keepEnrolment(name, sample, { samples }) {
  Object.assign(profiles[name], { samples, enrolled: sample });
  byId("notice").hidden = true;
  // Scores and thresholds depend on all that is enrolled, so the old ones no longer compare.
  for (const each of Object.values(profiles)) {
    Object.assign(each, { attempts: each.attempts.filter((kept) => kept === attempt), threshold: null });
  }
  drawProfile();
  // Once the page invites a guest, nothing is enrolled unless someone chooses Enrol again.
  if (name !== kind.value || mode.value !== "enrol" || !isReady(name)) return;
  attempt.who = mode.value = "you";
  applyMode();
}

function watch(piece) {
  const answered = (result) => {
    lastWatched = result;
    showWatch();
  };
  server.call("watch", piece, answered, () => lastWatched?.alarm || showWatch(wording.WATCH_INTERRUPTED));
}

function showWatch(text) {
  const result = lastWatched;
  byId("watch").hidden = kind.value !== "sentence";
  byId("watch").dataset.tone = result?.alarm ? "no_match" : "";
  byId("suspicion").value = result?.alarm ? 1 : result?.limit ? result.evidence / result.limit : 0;
  byId("watch-state").textContent = text ?? (result ? wording.watched(result) : wording.WATCH_IDLE);
  // Only the alarm is worth interrupting a screen reader for in mid-sentence.
  byId("watch-state").ariaLive = result?.alarm ? "polite" : "off";
  byId("rearm").disabled = !result;
}

function resetWatch() {
  const ended = () => {
    lastWatched = null;
    showWatch();
  };
  pieces?.take();
  server.call("end-watch", undefined, ended, (error) => say(wording.failed(mode.value, error)));
  typed.focus();
}

desk.addEventListener("submit", finishAttempt);
typed.addEventListener("input", follow);
typed.addEventListener("keyup", follow);
// The Shift+Tab that left the empty field is no part of the next sentence.
typed.addEventListener("focus", () => typed.value || recorder.take());
byId("modes").addEventListener("change", changeTurn);
byId("kinds").addEventListener("change", changeKind);
for (const choices of document.querySelectorAll(".choices")) {
  // Arrow keys click a radio button too, with no `detail`, and then the focus must stay.
  choices.addEventListener("click", (event) => event.detail && setTimeout(() => typed.focus()));
}
byId("rearm").addEventListener("click", resetWatch);
byId("restart").addEventListener("click", () => location.reload());
addEventListener("pagehide", () => Object.values(profiles).some(({ samples }) => samples) && server.forget());
addEventListener("pageshow", (event) => event.persisted && location.reload());

// A phone's keyboard hides most of the page, so the verdict goes right under the field.
const narrow = matchMedia("(max-width: 820px)");
const placeVerdict = () => (narrow.matches ? desk.append(byId("verdict")) : byId("touch").before(byId("verdict")));
narrow.addEventListener("change", placeVerdict);
visualViewport.addEventListener("resize", () => {
  const isHidden = byId("verdict").getBoundingClientRect().bottom > visualViewport.offsetTop + visualViewport.height;
  if (narrow.matches && isHidden && document.activeElement === typed) byId("prompt").scrollIntoView();
});

placeVerdict();
beginVisit();
new ResizeObserver(drawProfile).observe(document.body);
server.open();
