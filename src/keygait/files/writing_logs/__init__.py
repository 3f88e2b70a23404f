"""Logs of writing tools, which record changes to the text beside the keys."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from keygait.files.cells import plain_name
from keygait.files.writing_logs import coauthor, cursive, inputlog, klicke
from keygait.files.writing_logs.draft import Draft, Row


class WritingLog(NamedTuple):
    """A log that has all the columns `marks` is of this format. Names are without case or spaces.

    `roles` gives the meaning of its own column names, and `replay` applies one session's rows.
    """

    marks: set[str]
    roles: Mapping[str, str]
    replay: Callable[[list[Row], Draft], None]


KLICKE = WritingLog({"downevent"}, {"downevent": "key", "id": "subject"}, klicke.replay)
FLEX_KEY_LOGGER = WritingLog(
    {"eventtime", "output", "textchange"}, {"eventtime": "press", "output": "key"}, klicke.replay
)
_FORMATS = (
    KLICKE,
    FLEX_KEY_LOGGER,
    WritingLog(
        {"unixtimestamp", "event", "key"},
        {"unixtimestamp": "time", "personid": "subject", "resourceid": "session"},
        cursive.replay,
    ),
    WritingLog({inputlog.KIND}, {"starttime": "press", "endtime": "release"}, inputlog.replay),
    WritingLog({"eventtimestamp", "textdelta"}, {"eventtimestamp": "change"}, coauthor.replay),
    WritingLog(
        {"atms", "position", "deleted", "inserted"}, {"atms": "change"}, coauthor.replay_table
    ),
)


def recognise(names: Iterable[str]) -> WritingLog | None:
    plain = set(map(plain_name, names))
    return next((log for log in _FORMATS if log.marks <= plain), None)
