// What has been written and is not yet on the server. Each entry is also kept in the browser from
// the moment it is made, so the next page to open sends what a closed or crashed one left.

import { person, post } from "./session.js";

const SEND_MS = 3000;
const MOST_ENTRIES = 1000;
const MOST_CHARACTERS = 300_000;
const BATCH_ENTRIES = 100;

// A batch is a few of a run's entries, stored under one key, so that a keystroke rewrites little.
let batches = [];
let sending;
/** False once the browser has refused to keep a copy. */
export let isKept = true;

const prefix = () => `keygait-unsent:${person}:`;

/** The entries of one run. `listener` hears each answer from the server, and each failure. */
export class Log {
  #open;
  #count = 0;
  #began = performance.now();

  constructor(assignment, run, listener) {
    Object.assign(this, { assignment, run, listener });
  }

  /** The run's clock, at a Unix time by the page's clock or else now. */
  clock(unixMs = performance.timeOrigin + performance.now()) {
    return Math.round((unixMs - performance.timeOrigin - this.#began) * 10) / 10;
  }

  get isSaved() {
    return !batches.some((batch) => batch.log === this);
  }

  add(entry, cuts) {
    if (!this.#open || this.#open.isSealed || this.#open.content.entries.length >= BATCH_ENTRIES) {
      const content = { assignment: this.assignment, run: this.run, start: this.#count, entries: [] };
      this.#open = { key: `${prefix()}${this.run}:${this.#count}`, content, log: this };
      batches.push(this.#open);
    }
    const batch = this.#open;
    this.#count += 1;
    batch.content.entries.push(entry);
    batch.content.cuts = cuts ?? batch.content.cuts;
    batch.stored = JSON.stringify(batch.content);
    // A long paste gets a batch to itself.
    batch.isSealed = batch.stored.length > MOST_CHARACTERS / 10;
    isKept = withStorage((storage) => (storage.setItem(batch.key, batch.stored), true)) ?? false;
  }

  /** Ask the server how the run stands, when there is nothing to send. */
  ask() {
    const empty = { assignment: this.assignment, run: this.run, start: 0, entries: [] };
    return deliver([{ content: empty, log: this }]);
  }

  /** Give up on a run that the server has lost. */
  discard() {
    forget(batches.filter((batch) => batch.log === this));
  }
}

export function hasUnsent(assignment) {
  return batches.some(({ content }) => !assignment || content.assignment === assignment);
}

/** Take up what this person's other pages have not sent. Sending it twice does no harm. */
export function recover() {
  const found = withStorage((storage) =>
    Object.entries(storage)
      .filter(([key]) => key.startsWith(prefix()))
      .map(([key, stored]) => ({ key, stored, content: JSON.parse(stored) })),
  );
  const own = batches.filter((batch) => batch.log && batch.key.startsWith(prefix()));
  const others = (found ?? []).filter(({ key }) => !own.some((batch) => batch.key === key));
  batches = [...others.sort((a, b) => a.content.start - b.content.start), ...own];
}

/** Send all that is waiting, as far as the server can be reached. */
export async function flush() {
  await sending;
  await (sending ??= sendAll().finally(() => (sending = undefined)));
}

/** For a page that may be about to end, and cannot wait for a request that is under way. */
export function flushAtOnce() {
  const last = batches.at(-1);
  if (last) deliver(nextOf(last.content.run));
}

async function sendAll() {
  for (const run of new Set(batches.map(({ content }) => content.run))) {
    let waiting = batches.filter(({ content }) => content.run === run).length;
    while (waiting > 0) {
      const next = nextOf(run);
      if (!next.length || !(await deliver(next))) break;
      waiting -= next.length;
    }
  }
}

/** The run's first batches that follow one another, and fit in one request. */
function nextOf(run) {
  const next = [];
  let [entries, characters] = [0, 0];
  for (const batch of batches.filter(({ content }) => content.run === run)) {
    const follows = batch.content.start === next[0]?.content.start + entries;
    entries += batch.content.entries.length;
    characters += batch.stored.length;
    if (next.length && (!follows || entries > MOST_ENTRIES || characters > MOST_CHARACTERS)) break;
    batch.isSealed = true;
    next.push(batch);
  }
  return next;
}

async function deliver(sent) {
  const { log, content } = sent[0];
  try {
    const answer = await post(`/write/${content.assignment}/saves`, {
      run: content.run,
      start: content.start,
      entries: sent.flatMap((batch) => batch.content.entries),
      cuts: sent.findLast((batch) => batch.content.cuts)?.content.cuts,
      sent_ms: log?.clock(),
    });
    forget(sent);
    log?.listener?.saved(answer, content.entries.length > 0);
    return true;
  } catch (refusal) {
    if (log?.listener) log.listener.failed(refusal);
    else if (refusal.status > 401) {
      // It stays in the browser's storage, but no longer holds up a hand-in.
      batches = batches.filter((batch) => batch.content.run !== content.run);
    }
    return false;
  }
}

function forget(done) {
  batches = batches.filter((batch) => !done.includes(batch));
  // The page that made a batch may have added to it since this one read it.
  withStorage((storage) => {
    for (const { key, stored } of done) if (storage.getItem(key) === stored) storage.removeItem(key);
  });
}

function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

setInterval(() => {
  dispatchEvent(new Event("keygait-sending"));
  if (!sending) flush();
}, SEND_MS);
addEventListener("online", flush);
