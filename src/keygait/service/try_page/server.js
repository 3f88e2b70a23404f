// The page's calls to `keygait try`. They run in turn, so a slow preview never lands after its verdict.

const PATIENCE_MS = 8000;

export class Server {
  #tab = `tabs/${crypto.randomUUID()}`;
  #run = "";
  #queue = Promise.resolve();
  #waiting = new AbortController();
  #events;

  /** `events` has `opened(devices)`, `restarted()`, and `busy(isBusy)` for each call's start and end. */
  constructor(events) {
    this.#events = events;
  }

  open() {
    const opened = ({ run, devices }) => {
      this.#run = run;
      this.#events.opened(devices);
    };
    this.#run = "";
    this.call("open", undefined, opened, () => {});
  }

  /** `failed` gets the server's {code, message}, or {} if no answer came. */
  call(action, sample, answered, failed) {
    const [url, { signal }] = [`${this.#tab}/${action}?run=${this.#run}`, this.#waiting];
    const step = async () => {
      const { ok, answer } = await this.#send(url, sample, signal);
      if (signal.reason === "restarted") return;
      if (answer?.code !== "restarted") return (ok ? answered : failed)(answer);
      this.#dropCalls("restarted");
      this.#events.restarted();
      this.open();
    };
    const done = (this.#queue = this.#queue.then(step).catch(reportError));
    this.#events.busy(true);
    done.then(() => this.#events.busy(this.#queue !== done));
  }

  forget() {
    navigator.sendBeacon(`${this.#tab}/forget`);
  }

  async #send(url, sample, signal) {
    // The calls behind a stalled one fail with it, or each would wait as long again.
    const timer = setTimeout(() => this.#dropCalls("stalled"), PATIENCE_MS);
    try {
      const response = await fetch(url, { method: "POST", body: JSON.stringify(sample), signal });
      return { ok: response.ok, answer: await response.json() };
    } catch {
      return { ok: false, answer: {} };
    } finally {
      clearTimeout(timer);
    }
  }

  #dropCalls(reason) {
    this.#waiting.abort(reason);
    this.#waiting = new AbortController();
  }
}
