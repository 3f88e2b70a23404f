"""One running course app."""

from collections.abc import Callable
from dataclasses import dataclass, field

from keygait.course.records import Work
from keygait.course.store import CourseStore, Records
from keygait.model.model import Model


@dataclass
class Site:
    """It keeps no state outside the store, so any number of replicas may share one.

    `url` is the public address, ending in a slash. `on_hand_in` is called inside each hand-in's
    transaction, and `chores` every few seconds on a thread of their own.
    """

    store: CourseStore
    url: str | None = None
    model: Model | None = None
    simulated: bool = False
    on_hand_in: list[Callable[[Records, Work], None]] = field(default_factory=list)
    chores: list[Callable[[CourseStore], None]] = field(default_factory=list)
