// What a page's markup asks for: local times, form fields, downloads and the framed report.

import { request } from "./session.js";

const STYLES = { time: { dateStyle: "medium", timeStyle: "short" }, date: { dateStyle: "long" } };

export function prepare(root) {
  for (const time of root.querySelectorAll("time[data-style]")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], STYLES[time.dataset.style]);
  }
  for (const input of root.querySelectorAll("input[data-time]")) {
    const date = new Date(input.dataset.time * 1000);
    input.value = new Date(date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
  }
  for (const frame of root.querySelectorAll("iframe[data-record]")) fill(frame);
}

/** A report brings its own styles and script, so it runs in a frame that can reach nothing. */
async function fill(frame) {
  const loaded = new Promise((resolve) => frame.addEventListener("load", resolve, { once: true }));
  const html = await (await request(frame.dataset.record)).text();
  await loaded;
  frame.contentWindow?.postMessage({ html }, "*");
}

addEventListener("message", ({ source, data }) => {
  const frame = document.querySelector("iframe[data-record]");
  if (frame && source === frame.contentWindow) frame.style.height = `${Number(data)}px`;
});

export async function fieldsOf(form) {
  const fields = {};
  for (const input of form.querySelectorAll("[name]")) {
    const { name, type, value } = input;
    if (type === "checkbox") fields[name] = input.checked;
    else if (type === "datetime-local") fields[name] = value ? new Date(value) / 1000 : null;
    else if (type === "file") fields[name] = input.files[0] ? await base64(input.files[0]) : "";
    else if (type !== "radio" || input.checked) fields[name] = value;
  }
  return fields;
}

function base64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

export async function useButton(button, tell, timeoutMs) {
  const { download, content, copy, print: printed } = button.dataset;
  if (download) {
    const response = content ? new Response(content) : await request(button.value, null, timeoutMs);
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } else if (copy !== undefined) {
    // The newer clipboard interface is missing on plain HTTP, and in most frames.
    getSelection().selectAllChildren(button.closest("tr, .link").querySelector("code"));
    if (document.execCommand("copy")) tell("The link is copied.");
  } else if (printed === "record") {
    document.querySelector("iframe[data-record]").contentWindow.postMessage({ print: true }, "*");
  } else if (printed) {
    print();
  }
}
