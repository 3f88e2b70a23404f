// Sends the API page's forms to the service, and records a sample for their bodies.
import { record } from "../recorder.js";

const root = new URL("..", import.meta.url);
const typed = document.querySelector("#typed");
const recorded = document.querySelector("#recorded");
const recorder = record(typed);
let isOwnTyping = false;

typed.addEventListener("keyup", ({ key }) => {
  if (key !== "Enter") return;
  const sample = recorder.take();
  if (!sample) return;
  typed.value = "";
  for (const body of document.querySelectorAll("textarea")) body.value = JSON.stringify(sample);
  isOwnTyping = true;
  recorded.textContent = `Every body below now holds these ${sample.press_ms.length} keystrokes.`;
});

function requestOf(form) {
  const headers = new Headers();
  const query = new URLSearchParams();
  let path = form.dataset.path;
  for (const { name, value, dataset } of form.querySelectorAll("[data-in]")) {
    if (dataset.in === "path") {
      // The browser would resolve these, and the request would reach another route.
      if (/^\.\.?$/.test(value)) throw new Error(`A browser cannot send "${value}" as ${name}.`);
      path = path.replace(`{${name}}`, () => encodeURIComponent(value));
    } else if (value) {
      (dataset.in === "query" ? query : headers).set(name, value);
    }
  }
  const key = document.querySelector("#key").value.trim();
  if (key) headers.set("Authorization", `Bearer ${key}`);
  const body = form.querySelector("textarea")?.value;
  if (body !== undefined) headers.set("Content-Type", "application/json");
  const url = new URL(`.${path}`, root);
  url.search = query;
  return new Request(url, { method: form.dataset.method, headers, body });
}

/** The same typing twice is a replay, so an example is replaced each time that it is sent. */
async function renewExample(form) {
  const body = form.querySelector("textarea");
  const isRetry = form.elements["idempotency-key"]?.value && body?.dataset.sent;
  if (!body || body.value !== body.defaultValue || isRetry) return;
  const keystrokes = JSON.parse(body.value).press_ms.length;
  const fresh = await fetch(new URL(`docs/example?keystrokes=${keystrokes}`, root));
  body.value = body.defaultValue = body.dataset.sent = await fresh.text();
}

async function answerTo(form) {
  try {
    await renewExample(form);
    const request = requestOf(form);
    const response = await fetch(request);
    const type = response.headers.get("Content-Type") ?? "";
    const answer = type.startsWith("application/json") ? await response.json() : undefined;
    const text = answer === undefined ? await response.text() : JSON.stringify(answer, null, 2);
    const advice = isOwnTyping && answer?.code === "replay" ? ". Type a new sentence at the top for each call." : "";
    const title = `Answer: ${response.status} from ${new URL(request.url).pathname}${advice}`;
    return { title, text, isPage: type.startsWith("text/html") };
  } catch (error) {
    return { title: "No answer", text: error.message, isPage: false };
  }
}

for (const form of document.querySelectorAll("form")) {
  const [heading, source, frame] = form.parentElement.querySelector(".answer").children;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    heading.textContent = "Waiting for the answer";
    source.hidden = frame.hidden = true;
    const { title, text, isPage } = await answerTo(form);
    heading.textContent = title;
    if (isPage) frame.srcdoc = text;
    else source.textContent = text;
    (isPage ? frame : source).hidden = false;
    heading.scrollIntoView({ block: "nearest" });
  });
}
