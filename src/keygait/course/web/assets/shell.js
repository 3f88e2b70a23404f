// Fetches the page that the address's fragment names, and sends its forms.

import { Editor } from "./editor.js";
import * as outbox from "./outbox.js";
import { Refusal, post, remember, request, session, signIn } from "./session.js";
import { fieldsOf, prepare, useButton } from "./widgets.js";

const REFRESH_MS = 4000;
const LONG_WAIT_MS = 300_000;
const page = document.getElementById("page");
let editor;
// The path of the page in view, and a count by which a slow answer knows that it is outdated.
let shown;
let turn = 0;

async function navigate(message = "") {
  const mine = ++turn;
  document.body.ariaBusy = "true";
  editor?.pause(true);
  try {
    const link = new URLSearchParams(location.hash.slice(1));
    if (link.has("invitation")) {
      const invitation = await request("/invitations/open", { key: link.get("invitation") });
      return await show(await invitation.text());
    }
    if (link.has("key")) {
      await outbox.flush();
      signIn(await post("/sessions", { key: link.get("key") }));
      history.replaceState(null, "", `#${link.get("page") ?? "/home"}`);
    }
    remember();
    if (!session) throw new Refusal(401, "open your personal link to sign in");
    const path = /^#(\/[\w-]+)+$/.test(location.hash) ? location.hash.slice(1) : "/home";
    outbox.recover();
    await outbox.flush();
    const html = await (await request(path)).text();
    if (mine !== turn) return;
    await show(html, path);
    tell(message);
  } catch (refusal) {
    if (mine === turn) stop(refusal);
  } finally {
    if (mine === turn) document.body.ariaBusy = null;
  }
}

async function show(html, path) {
  editor?.stop();
  [editor, shown] = [undefined, path];
  page.innerHTML = html;
  prepare(page);
  const heading = page.querySelector("h1");
  document.title = `${heading.textContent} · keygait`;
  heading.tabIndex = -1;
  heading.focus();
  scrollTo(0, 0);
  const root = page.querySelector("[data-editor]");
  if (!root) return;
  const opening = new Editor(root);
  await opening.start();
  if (root.isConnected) editor = opening;
  else opening.stop();
}

function stop(refusal) {
  if (!(refusal instanceof Refusal)) throw refusal;
  // The editor may hold the only whole copy of the text, so a failure never takes it away.
  if (editor) {
    history.replaceState(history.state, "", `#${shown}`);
    editor.pause(false);
    return tell(`${refusal.message} You can go on writing.`);
  }
  shown = undefined;
  page.replaceChildren(document.getElementById("stopped").content.cloneNode(true));
  page.querySelector("[data-message]").textContent = refusal.message;
  const kind = refusal.status > 401 ? "404" : `${refusal.status}`;
  for (const part of page.querySelectorAll("[data-if]")) part.hidden = part.dataset.if !== kind;
}

function tell(message) {
  const notice = document.getElementById("notice");
  notice.textContent = message;
  setTimeout(() => notice.textContent === message && (notice.textContent = ""), 8000);
}

async function submit(form, button) {
  if (form.ariaBusy || (form.dataset.confirm && !isConfirmed(form, button))) return;
  form.ariaBusy = "true";
  form.querySelector("[role=alert]")?.remove();
  try {
    if (form.dataset.saved !== undefined) {
      editor?.pause(true);
      await outbox.flush();
      if (outbox.hasUnsent(form.dataset.saved)) {
        throw new Refusal(0, "some of your words are not on the server yet: try again in a moment");
      }
    }
    const response = await request(form.dataset.post, await fieldsOf(form), LONG_WAIT_MS);
    const isPage = response.headers.get("content-type").startsWith("text/html");
    const answer = isPage ? { html: await response.text() } : await response.json();
    if ("session" in answer) signIn(answer);
    const next = `#${answer.go ?? shown ?? "/home"}`;
    history[next === `#${shown ?? "/home"}` ? "replaceState" : "pushState"](history.state, "", next);
    await (answer.html ? show(answer.html) : navigate(answer.notice));
  } catch (refusal) {
    editor?.pause(false);
    const alert = Object.assign(document.createElement("p"), { className: "notice error" });
    Object.assign(alert, { role: "alert", textContent: refusal.message });
    form.append(alert);
  } finally {
    form.ariaBusy = null;
  }
}

/** The first press only asks. A frame may not be allowed to open the browser's own dialog. */
function isConfirmed(form, button) {
  if (button?.dataset.sure !== undefined) return true;
  const question = form.querySelector("[data-question]") ?? document.createElement("p");
  const sure = Object.assign(document.createElement("button"), { className: "danger" });
  Object.assign(question, { className: "notice error", tabIndex: -1 });
  [question.dataset.question, sure.dataset.sure, sure.textContent] = ["", "", "Yes, go ahead"];
  question.replaceChildren(`${form.dataset.confirm} `, sure);
  form.append(question);
  question.focus();
  return false;
}

/** Keep the parts that others change up to date, without moving the reader's focus. */
async function refresh() {
  const [parts, mine] = [page.querySelectorAll("[data-live]"), turn];
  if (!parts.length || !shown || document.hidden || document.body.ariaBusy) return;
  const fresh = document.createElement("div");
  fresh.innerHTML = await request(shown).then((response) => response.text(), () => "");
  if (!fresh.innerHTML || mine !== turn || !parts[0].isConnected) return;
  prepare(fresh);
  for (const part of parts) {
    const next = fresh.querySelector(`[data-live="${part.dataset.live}"]`);
    if (!next) return navigate();
    if (!part.contains(document.activeElement) && !part.isEqualNode(next)) part.replaceWith(next);
  }
}

addEventListener("hashchange", () => navigate());
addEventListener("submit", (event) => {
  event.preventDefault();
  submit(event.target, event.submitter);
});
addEventListener("click", async (event) => {
  const control = event.target.closest("a, button");
  if (!control) return;
  // A link to the page's own address changes no fragment, but may follow a form's answer.
  if ("retry" in control.dataset || (control.hash && control.hash === location.hash)) navigate();
  try {
    await useButton(control, tell, LONG_WAIT_MS);
  } catch (refusal) {
    tell(refusal.message);
  }
});
setInterval(refresh, REFRESH_MS);
navigate();
