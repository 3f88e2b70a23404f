// Draws at the size that the layout gives, so that labels stay legible on a phone.

const LONGEST_WAIT_MS = 450;
const LONGEST_HOLD_MS = 220;
const [NARROWEST_BAR, WIDEST_BAR] = [9, 36];
const LETTERS = { 8: "‹", 13: "↵", 16: "⇧", 188: ",", 190: "." };

function draw(parent, tag, attributes, text = "") {
  const shape = parent.appendChild(document.createElementNS(parent.namespaceURI, tag));
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  shape.textContent = text;
  return shape;
}

export function signed(score, digits = 1) {
  return score.toFixed(digits).replace("-", "−");
}

/** Sentences are lines that grow with their keystrokes. */
export function drawSentences(svg, attempts, threshold) {
  const lengths = attempts.flatMap(({ points }) => points.map(({ keystrokes }) => keystrokes));
  const last = Math.max(75, ...lengths);
  const step = 15 * Math.ceil(last / 100);
  const ticks = Array.from({ length: (last - 15) / step + 1 }, (_, index) => 15 + index * step);
  const axis = { first: 10, last, ticks, firstTick: "15 keys", place: ({ keystrokes }) => keystrokes };
  drawScores(svg, attempts, threshold, axis);
}

/** Entries of a password have one score each, and stand side by side. */
export function drawEntries(svg, attempts, threshold) {
  const ticks = Array.from({ length: Math.max(8, attempts.length) }, (_, index) => index + 1);
  const axis = { first: 0.5, last: ticks.length + 0.5, ticks, firstTick: "Try 1", place: (_, index) => index + 1 };
  drawScores(svg, attempts, threshold, axis);
}

/** `attempts` is a list of {who, points}, and a point is {keystrokes, score}. */
function drawScores(svg, attempts, threshold, { first, last, ticks, firstTick, place }) {
  svg.replaceChildren();
  const { width, height } = svg.getBoundingClientRect();
  const [left, right, top, bottom] = [32, width - 10, 8, height - 22];
  const points = attempts.flatMap((attempt) => attempt.points);
  const levels = [-2, 4, threshold ?? 0, ...points.map(({ score }) => score)];
  const step = Math.ceil((Math.max(...levels) - Math.min(...levels)) / 5);
  const low = Math.floor(Math.min(...levels) / step - 0.2) * step;
  const high = Math.ceil(Math.max(...levels) / step + 0.2) * step;
  const x = (at) => left + ((at - first) / (last - first)) * (right - left);
  const y = (score) => bottom - ((score - low) / (high - low)) * (bottom - top);
  const level = (score) => ({ x1: left, x2: right, y1: y(score), y2: y(score) });

  for (let score = low; score <= high; score += step) {
    draw(svg, "line", { class: "grid", ...level(score) });
    draw(svg, "text", { x: left - 7, y: y(score) + 4, "text-anchor": "end" }, signed(score, 0));
  }
  for (const tick of ticks) {
    const at = { x: x(tick), y: height - 4, "text-anchor": "middle" };
    draw(svg, "text", at, tick === ticks[0] ? firstTick : tick);
  }
  if (threshold !== null) {
    const above = { x: left, y: top, width: right - left, height: y(threshold) - top };
    draw(svg, "rect", { class: "accepted", ...above });
    draw(svg, "line", { class: "threshold", ...level(threshold) });
  }
  for (const [index, { who, points }] of attempts.entries()) {
    const trace = draw(svg, "g", { class: "trace", "data-who": who });
    const path = points.map((point) => [x(place(point, index)), y(point.score)]);
    const [endX, endY] = path.at(-1);
    draw(trace, "polyline", { points: path.join(" ") });
    draw(trace, "rect", { x: endX - 5, y: endY - 5, width: 10, height: 10, rx: who === "you" ? 5 : 1 });
  }
}

/** As many of the sample's last keystrokes as fit. A text of a few `characters` gets wide bars. */
export function drawRhythm(svg, sample, characters) {
  svg.replaceChildren();
  const { width, height } = svg.getBoundingClientRect();
  const pixelsPerMs = (height - 16) / (LONGEST_WAIT_MS + LONGEST_HOLD_MS);
  const floor = LONGEST_WAIT_MS * pixelsPerMs;
  const pitch = Math.min(Math.max(Math.floor(width / characters), NARROWEST_BAR), WIDEST_BAR);
  const slots = Math.min(Math.floor(width / pitch), characters);
  const shown = keystrokesOf(sample).slice(-slots);
  for (let slot = 0; slot < slots; slot++) {
    const bar = { x: slot * pitch + 1, width: pitch - 3, rx: 2 };
    const { wait, hold, key } = shown[slot] ?? {};
    if (slot >= shown.length) draw(svg, "rect", { class: "blank", ...bar, y: floor - 4, height: 24 });
    if (wait) {
      const height = Math.min(wait, LONGEST_WAIT_MS) * pixelsPerMs;
      draw(svg, "rect", { class: "wait", ...bar, y: floor - height, height });
    }
    if (hold) {
      const height = Math.min(hold, LONGEST_HOLD_MS) * pixelsPerMs;
      draw(svg, "rect", { class: "hold", ...bar, y: floor + 16, height });
    }
    const letter = key >= 48 && key <= 90 ? String.fromCharCode(key).toLowerCase() : LETTERS[key];
    if (letter) draw(svg, "text", { class: "letter", x: bar.x + 3, y: floor + 11 }, letter);
  }
}

/** What the bars show, in words. */
export function describePace(sample) {
  const keystrokes = keystrokesOf(sample);
  const usual = (measure) => {
    const times = keystrokes.map((stroke) => stroke[measure]).filter((time) => time !== null);
    return times.length && Math.round(times.sort((a, b) => a - b)[times.length >> 1]);
  };
  if (!usual("wait")) return "nothing yet";
  const held = usual("hold") ? `held ${usual("hold")} ms` : "holds not reported";
  return `a key every ${usual("wait")} ms, ${held}`;
}

function keystrokesOf(sample) {
  return (sample?.press_ms ?? []).map((press, index, presses) => ({
    wait: index ? press - presses[index - 1] : null,
    hold: sample.release_ms[index] === null ? null : sample.release_ms[index] - press,
    key: sample.keys[index],
  }));
}
