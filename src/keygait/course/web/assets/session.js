// Who is signed in, and requests in their name.

const NAME = "keygait-course";
const TIMEOUT_MS = 20_000;
// A frame on another site must not find the session of the app's own tabs.
const isFramed = window.top !== window;
const root = location.origin + location.pathname;

export let { session, person } = read();

/** A tab keeps its own session. The cookie only hands it to new tabs, until the browser closes. */
function read() {
  let kept;
  try {
    kept = sessionStorage.getItem(NAME);
  } catch {
    kept = history.state;
  }
  if (!isFramed) kept ||= document.cookie.match(`(?:^|; )${NAME}=([^;]*)`)?.[1];
  const [session, person] = (kept ?? "").split(".");
  return { session, person };
}

export function signIn(answer) {
  ({ session, person = "" } = answer);
  const secure = location.protocol === "https:" ? "; Secure" : "";
  if (!isFramed) document.cookie = `${NAME}=${session}.${person}; SameSite=Strict${secure}`;
  remember();
}

/** A browser that blocks third-party cookies may deny a frame all storage but its history. */
export function remember() {
  try {
    sessionStorage.setItem(NAME, session ? `${session}.${person}` : "");
  } catch {
    history.replaceState(`${session}.${person}`, "");
  }
}

/** `status` is 0 if the server could not be reached, or could not do its work. */
export class Refusal extends Error {
  constructor(status, message, code) {
    super(`${message[0].toUpperCase()}${message.slice(1)}.`);
    [this.status, this.code] = [status, code];
  }
}

/** A GET, or with `fields` a POST. Gives the response, once all of it has arrived. */
export async function request(path, fields, timeoutMs = TIMEOUT_MS) {
  const body = fields && new Blob([JSON.stringify(fields)], { type: "application/json" });
  let response;
  try {
    response = await fetch(`app${path}`, {
      method: body ? "POST" : "GET",
      headers: { Authorization: `Bearer ${session}`, "Keygait-Root": root },
      credentials: "omit",
      body,
      // A short request then outlives its page.
      keepalive: body?.size < 30_000,
      signal: AbortSignal.timeout(timeoutMs),
    });
    await response.clone().blob();
  } catch {
    throw new Refusal(0, "the server cannot be reached");
  }
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  if (!problem.code || response.status >= 500) throw new Refusal(0, "the server is not answering");
  throw new Refusal(response.status, problem.message, problem.code);
}

export async function post(path, fields) {
  return (await request(path, fields)).json();
}
