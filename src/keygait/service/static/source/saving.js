// Keeps a recording in the browser's storage, so that it outlives a reload.

const FORMAT = 1;
/** `edits` is null where some are missing, and `pastes` then stands in for them. */
export const NOTHING_SAVED = { strokes: [], pastes: [], edits: [], slots: [], cuts: [] };

export class Saved {
  #view;
  #name;
  #storage;
  #warned = false;

  constructor(view, name, storage) {
    [this.#view, this.#name, this.#storage] = [view, `keygait:${name}`, storage];
  }

  /** What was saved, on this page's clock. */
  read() {
    const recording = this.#attempt((storage) => {
      const saved = JSON.parse(storage.getItem(this.#name));
      if (saved?.format !== FORMAT) return undefined;
      // Each page's clock starts at zero. The system's may have been put back in between.
      const { timeOrigin } = this.#view.performance;
      const shift = Math.min(saved.origin - timeOrigin, this.#view.performance.now() - saved.end);
      const strokes = saved.strokes.map(([press, hold, key, tapped, unnamed]) => {
        const release = hold === null ? null : press + shift + hold;
        return { press: press + shift, release, key, tapped, unnamed };
      });
      const pastes = saved.pastes.map(([time, characters]) => ({ time: time + shift, characters }));
      const edits = saved.edits?.map(([time, position, deleted, inserted, origin, source]) => {
        return {
          time: time + shift,
          position,
          deleted,
          inserted,
          origin,
          ...(source && { source }),
        };
      });
      const { slots = [{ index: 0, length: saved.length }], cuts = [] } = saved;
      return { strokes, pastes, edits: edits ?? null, slots, cuts };
    });
    return recording ?? NOTHING_SAVED;
  }

  write({ strokes, pastes, edits, slots, cuts }, keyOf) {
    if (!strokes.length && !pastes.length && !edits?.length) {
      return this.#attempt((storage) => storage.removeItem(this.#name));
    }
    const short = (time) => Math.round(time * 1000) / 1000;
    const row = (stroke) => {
      const { press, release, tapped, unnamed } = stroke;
      const hold = release === null ? null : short(release - press);
      return [short(press), hold, keyOf(stroke), tapped ? 1 : 0, unnamed ? 1 : 0];
    };
    const editRow = ({ time, position, deleted, inserted, origin, source }) => {
      return [short(time), position, deleted, inserted, origin, ...(source ? [source] : [])];
    };
    const ends = [strokes.at(-1)?.press, pastes.at(-1)?.time, edits?.at(-1)?.time];
    const saved = {
      format: FORMAT,
      origin: this.#view.performance.timeOrigin,
      end: Math.max(...ends.filter(Number.isFinite)),
      strokes: strokes.map(row),
      pastes: pastes.map(({ time, characters }) => [short(time), characters]),
      edits: edits?.map(editRow),
      slots: slots.map(({ index, length }) => ({ index, length })),
      cuts,
    };
    return this.#attempt((storage) => storage.setItem(this.#name, JSON.stringify(saved)));
  }

  // Storage that is full, blocked or damaged must not stop the recording.
  #attempt(use) {
    try {
      return use(this.#storage ?? this.#view.sessionStorage);
    } catch (error) {
      // The message of a parse error quotes the text, which holds key codes.
      if (!this.#warned) console.warn(`keygait: typing may not outlive a reload (${error.name})`);
      this.#warned = true;
      return undefined;
    }
  }
}
