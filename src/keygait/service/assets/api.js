// Sends the API page's forms to the service, and records a sample for their bodies.
import { record } from "../recorder.js";

const root = new URL("..", import.meta.url);
const typed = document.querySelector("#typed");
const recorder = record(typed);

typed.addEventListener("keyup", ({ key }) => {
  if (key !== "Enter") return;
  const sample = recorder.take();
  if (!sample) return;
  typed.value = "";
  for (const body of document.querySelectorAll("textarea")) body.value = JSON.stringify(sample);
  document.querySelector("#recorded").textContent =
    `Every body below now holds these ${sample.press_ms.length} keystrokes.`;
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

async function answerTo(form) {
  try {
    const response = await fetch(requestOf(form));
    const isJson = response.headers.get("Content-Type")?.startsWith("application/json");
    const text = isJson ? JSON.stringify(await response.json(), null, 2) : await response.text();
    return [`Answer: ${response.status} ${response.statusText}`, text];
  } catch (error) {
    return ["No answer", error.message];
  }
}

for (const form of document.querySelectorAll("form")) {
  const [heading, text] = form.parentElement.querySelector(".answer").children;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    heading.textContent = "Waiting for the answer";
    text.hidden = true;
    [heading.textContent, text.textContent] = await answerTo(form);
    text.hidden = false;
    heading.scrollIntoView({ block: "nearest" });
  });
}
