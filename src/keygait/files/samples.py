"""Read samples from users' JSON and CSV files."""

import io
import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from keygait.errors import KeygaitError
from keygait.files.columns import EXPECTED_COLUMNS, MILLISECONDS, Columns, is_header, key_codes
from keygait.files.logs import log_sessions
from keygait.files.sheet import Sheet, read_sheet, refuse_row
from keygait.keystrokes.sample import Device, InvalidSampleError, Sample, Unit, parse_json

MAX_FILE_BYTES = 16 * 2**20
MAX_SAMPLES = 1000
MAX_ROWS = 500_000
_MOST_CELLS = 10_000_000
_LISTS = ("samples", "keystrokes", "events")
_NEXT_OBJECT = re.compile(r"\}[ \t]*[\r\n]\s*\{")


def read_samples(path: Path, *, device: Device | None = None, unit: Unit = "ms") -> list[Sample]:
    """One person's samples, at least one, from a JSON or CSV file of keystrokes or events.

    `device` and `unit` apply where the file does not say. A column such as `press_ms` or `time_s`
    says its unit.
    """
    try:
        if unit not in MILLISECONDS:
            raise KeygaitError(f"unit must be one of {', '.join(MILLISECONDS)}")
        text = _read_text(Path(path))
        if text.lstrip().startswith(("{", "[")):
            found = _from_json(_parse_documents(text), device, unit)
        else:
            found = _from_csv(text, device, unit)
        samples = list(islice(found, MAX_SAMPLES + 1))
        if not samples:
            raise KeygaitError("not enough typing: the file holds no keystrokes")
        if len(samples) > MAX_SAMPLES:
            raise KeygaitError(f"the file holds more than {MAX_SAMPLES:,} samples")
    except KeygaitError as error:
        raise InvalidSampleError(f"{path}: {error}") from None
    return samples


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise KeygaitError(error.strerror) from None
    if len(content) > MAX_FILE_BYTES:
        raise KeygaitError(f"the file is larger than {MAX_FILE_BYTES // 2**20} MB")
    if not content.strip():
        raise KeygaitError("the file is empty")
    # Only ASCII names a key, so a letter in another encoding is rightly an unknown key.
    return content.decode("utf-8-sig", errors="surrogateescape")


def _parse_documents(text: str) -> Any:
    """One JSON document, or JSON Lines as a list."""
    # Valid JSON has a comma between objects. Adding it here keeps an error's line number.
    joined, count = _NEXT_OBJECT.subn(lambda match: "}," + match[0][1:], text)
    return parse_json(f"[{joined}]" if count and text.lstrip()[0] == "{" else text)


def _from_csv(text: str, device: Device | None, unit: Unit) -> Iterator[Sample]:
    _limit_rows(max(text.count("\n"), text.count("\r")) - 1)
    sheet = read_sheet(io.StringIO(text, newline=None), is_header, refuse_row)
    if sheet is None:
        raise KeygaitError(f"expected JSON, or CSV in UTF-8 with a header row: {EXPECTED_COLUMNS}")
    return _from_sheet(sheet, device, unit)


def _limit_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise KeygaitError(f"the file has more than {MAX_ROWS:,} rows")


def _from_json(value: Any, device: Device | None, unit: Unit, depth: int = 0) -> Iterator[Sample]:
    if isinstance(value, dict):
        if "device" in value:
            device = _agreed(value.pop("device"), device)
        lists = [name for name in _LISTS if name in value]
        if not lists:
            yield _from_fields(value, device)
            return
        for name in value.keys() - {lists[0]}:
            raise KeygaitError(f"unknown field {name[:40]!r} beside {lists[0]}")
        value = value[lists[0]]
    if not isinstance(value, list) or depth > 1:
        raise KeygaitError("expected a sample, or a list of samples, keystrokes or events")
    _limit_rows(len(value))
    if value and all(map(_is_row, value)):
        yield from _from_sheet(_json_sheet(value), device, unit)
        return
    for count, item in enumerate(value, 1):
        try:
            yield from _from_json(item, device, unit, depth + 1)
        except KeygaitError as error:
            raise KeygaitError(f"entry {count}: {error}") from None


def _is_row(item: object) -> bool:
    return isinstance(item, dict) and not any(
        isinstance(item.get(name), list) for name in ("press_ms", *_LISTS)
    )


def _json_sheet(rows: list[dict[str, Any]]) -> Sheet:
    names = list(dict.fromkeys(name for row in rows for name in row))
    if len(names) * len(rows) > _MOST_CELLS:
        raise KeygaitError(f"the entries have too many different fields: {len(names):,}")
    if not is_header(names):
        raise KeygaitError(f"the entries lack a field: {EXPECTED_COLUMNS}")
    # JSON's own NaN is a fault in the recorder, not a way to leave a value out.
    columns = [
        [json.dumps([cell]) if (cell := row.get(name)) != cell else cell for row in rows]
        for name in names
    ]
    return Sheet(names, columns, list(range(1, len(rows) + 1)), "entry")


def _from_fields(fields: dict[str, Any], device: Device | None) -> Sample:
    keys = fields.get("keys")
    if isinstance(keys, list) and any(isinstance(key, str) for key in keys):
        codes = key_codes(keys, "keys")
        if None in codes:
            raise KeygaitError("keys must be browser keyCodes or the names of keys")
        fields = fields | {"keys": codes}
    return Sample.from_dict(fields | {"device": "physical" if device is None else device})


def _from_sheet(sheet: Sheet, device: Device | None, unit: Unit) -> Iterator[Sample]:
    columns = Columns(sheet, unit)
    _refuse_misnamed(columns)
    if len(subjects := set(columns.labels("subject")) - {""}) > 1:
        raise KeygaitError(
            f"{columns.name('subject')} names {len(subjects)} people; a file must hold one"
        )
    for session in log_sessions(columns, refuse_row):
        stated = session.device if "device" in columns or device is None else None
        told = _agreed(stated, device)
        arrays = session.press, session.release, session.codes
        yield Sample.from_arrays(*arrays, "physical" if told is None else told)


def _refuse_misnamed(columns: Columns) -> None:
    """Further columns are welcome, unless one may be the releases or keys under another name."""
    has_releases = "release" in columns or "hold" in columns
    if "press" in columns and columns.unknown and not (columns.has_keys and has_releases):
        raise KeygaitError(
            f"unknown field {columns.unknown[0][:40]!r}: "
            f"rename it if it is {'key' if has_releases else 'release_ms'}, or remove it"
        )


def _agreed(stated: Any, asked: Device | None) -> Any:
    if isinstance(stated, str):
        stated = stated.strip().lower()
    if stated and asked and stated != asked:
        raise KeygaitError(f"the file names another device than {asked!r}")
    return asked if stated is None else stated
