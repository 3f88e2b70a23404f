"""Read samples from a file: JSON, CSV, Parquet or a writing log."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from keygait.errors import KeygaitError
from keygait.files.cells import DecimalMark, is_total, label
from keygait.files.columns import Columns
from keygait.files.formats import (
    LISTS,
    MAX_LOG_BYTES,
    is_rows,
    json_sheet,
    log_sheets,
    read_bytes,
    read_json,
)
from keygait.files.key_columns import key_codes
from keygait.files.layout import ColumnChoice, Layout
from keygait.files.logs import is_event_log, log_sessions
from keygait.files.refusals import unread_role
from keygait.files.sheet import STRICT, Sheet, join_sheets
from keygait.files.sheet import DoubtfulFileWarning as DoubtfulFileWarning
from keygait.keystrokes.sample import Device, InvalidSampleError, Sample, Unit

MAX_FILE_BYTES = 16 * 2**20
MAX_SAMPLES = 1000
MAX_ROWS = 500_000
MAX_CLASS_ROWS = 15_000_000
_PICK_ONE = "; to take one person from a log of many, give --subject"


class Found(NamedTuple):
    """A sample, with the names of its person and its session if the file gives them."""

    sample: Sample
    subject: str = ""
    session: str = ""


def read_samples(
    path: Path | str,
    *,
    device: Device | None = None,
    unit: Unit = "ms",
    columns: ColumnChoice = None,
    encoding: str | None = None,
    header: bool | None = None,
    decimal: DecimalMark | None = None,
    down: str | None = None,
    up: str | None = None,
    subject: str | None = None,
    session: str | None = None,
) -> list[Sample]:
    """One person's samples, at least one, from a file of keystrokes or events.

    The arguments are the command line's options. `columns` is text such as
    `"press=timepress,key=2"`, or the same as a mapping. `device` and `unit` apply where the file
    does not say. `subject` and `session` pick rows where the file has such a column.
    """
    try:
        layout = Layout(columns, encoding, header, decimal, unit, down, up)
        found = Reading(layout, device, subject, session).samples(Path(path))
        samples = [each.sample for each in islice(found, MAX_SAMPLES + 1)]
        if not samples:
            raise KeygaitError("not enough typing: the file holds no keystrokes")
        if len(samples) > MAX_SAMPLES:
            raise KeygaitError(f"the file holds more than {MAX_SAMPLES:,} samples")
    except KeygaitError as error:
        raise InvalidSampleError(f"{path}: {error}") from None
    return samples


@dataclass(frozen=True)
class Reading:
    """How to read a file. Unless it may hold `many_people`, it is held to one person's limits."""

    layout: Layout
    device: Device | None = None
    subject: str | None = None
    session: str | None = None
    many_people: bool = False

    def samples(self, path: Path) -> Iterator[Found]:
        is_log = self.many_people or self.subject is not None
        limit = (MAX_LOG_BYTES, "") if is_log else (MAX_FILE_BYTES, _PICK_ONE)
        content = read_bytes(path, *limit)
        if (value := read_json(content, self.layout)) is not None:
            return self._from_json(value, self.device)
        return self._from_sheets(log_sheets(content, self.layout), self.device)

    def _from_json(self, value: Any, device: Device | None, depth: int = 0) -> Iterator[Found]:
        if isinstance(value, dict):
            if "device" in value:
                device = _agreed(value.pop("device"), device)
            lists = [name for name in LISTS if name in value]
            if not lists and "press_ms" not in value:
                lists = [name for name, item in value.items() if is_rows(item)]
            if not lists:
                yield from self._from_fields(value, device)
                return
            # With --columns, the user has said where the typing is.
            for name in () if self.layout.chosen else value.keys() - {lists[0]}:
                raise KeygaitError(
                    f"unknown field {name[:40]!r} beside {lists[0]}: remove it, or give --columns"
                )
            value = value[lists[0]]
        if not isinstance(value, list) or depth > 1:
            raise KeygaitError("expected a sample, or a list of samples, keystrokes or events")
        if is_rows(value):
            self._limit_rows(len(value))
            yield from self._from_sheets([json_sheet(value)], device)
            return
        for count, item in enumerate(value, 1):
            try:
                yield from self._from_json(item, device, depth + 1)
            except KeygaitError as error:
                raise KeygaitError(f"entry {count}: {error}") from None

    def _from_fields(self, fields: dict[str, Any], device: Device | None) -> Iterator[Found]:
        """A sample's own JSON form or, under other names, a list for each column."""
        # pandas writes a column as an object, with a cell under each row's index.
        lists = {
            name: [*cells.values()] if isinstance(cells, dict) else cells
            for name, cells in fields.items()
            if isinstance(cells, list | dict)
        }
        is_sample = "press_ms" in fields and not isinstance(fields["press_ms"], dict)
        if (
            not is_sample
            and len({len(cells) for cells in lists.values()}) == 1
            and all(lists.values())
        ):
            rows = [
                dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=False)
            ]
            yield from self._from_sheets([json_sheet(rows)], device)
            return
        keys = lists.get("keys", ())
        if any(isinstance(key, str) for key in keys):
            found = key_codes(keys, np.arange(len(keys)))
            if found is None or np.isnan(found[0]).any():
                raise KeygaitError("keys must be browser keyCodes or the names of keys")
            fields = fields | {"keys": found[0]}
        yield Found(Sample.from_dict(fields | {"device": "physical" if device is None else device}))

    def _from_sheets(self, sheets: Iterable[Sheet], device: Device | None) -> Iterator[Found]:
        columns = Columns(self._chosen_rows(sheets), self.layout)
        subjects = [name for name in columns.labels("subject")[0] if name and not is_total(name)]
        if len(subjects) > 1 and not self.many_people:
            raise KeygaitError(
                f"{columns.name('subject')} names {len(subjects):,} people: choose one, as in "
                f"--subject {subjects[0][:40]!r}"
            )
        sessions = log_sessions(columns)
        if not is_event_log(columns) and (problem := unread_role(columns)):
            if not self.layout.chosen:
                raise problem
            STRICT.doubt(str(problem))
        for each in sessions:
            told = _agreed(each.device if "device" in columns or device is None else None, device)
            kind: Device = "physical" if told is None else told
            arrays = each.press, each.release, each.codes
            sample = Sample.from_arrays(
                *arrays, kind, each.fixed_text, each.pastes or None, each.edits
            )
            yield Found(sample, each.subject, each.label)

    def _chosen_rows(self, sheets: Iterable[Sheet]) -> Sheet:
        wanted = {
            "subject": None if self.subject is None else {label(self.subject)},
            "session": None
            if self.session is None
            else {*map(label, str(self.session).split(","))},
        }
        kept, examples, found = [], {}, set()
        for sheet in sheets:
            for role, names in wanted.items():
                if names and role in (columns := Columns(sheet, self.layout)) and len(sheet):
                    labels, index = columns.labels(role)
                    examples[role] = columns.name(role), labels[0]
                    found |= {(role, name) for name in names.intersection(labels)}
                    sheet = sheet.take(np.flatnonzero(np.isin(labels, [*names])[index]))
            kept.append(sheet)
            self._limit_rows(sum(map(len, kept)))
        for role, (column, example) in examples.items():
            for name in sorted(name for name in wanted[role] or () if (role, name) not in found):
                raise KeygaitError(
                    f"{column} has no {name[:40]!r}; it has {example[:40]!r}, for one"
                )
        return join_sheets(kept)

    def _limit_rows(self, count: int) -> None:
        if count > (most := MAX_CLASS_ROWS if self.many_people else MAX_ROWS):
            raise KeygaitError(f"the file has more than {most:,} rows{_PICK_ONE}")


def _agreed(stated: Any, asked: Device | None) -> Any:
    if isinstance(stated, str):
        stated = stated.strip().lower()
    if stated and asked and stated != asked:
        raise KeygaitError(f"the file names another device than {asked!r}")
    return asked if stated is None else stated
