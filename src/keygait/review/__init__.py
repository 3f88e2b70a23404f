"""Whole documents: who typed what, where the typist changed, and what was pasted or scripted.

The package itself can be called, as its function `review`: `keygait.review(document)`.
"""

import sys
from types import ModuleType

from keygait.review.detect.attribution import Link, Span, Stretch
from keygait.review.report.class_report import ClassReport
from keygait.review.report.findings import Pasted, Pause
from keygait.review.report.report import Report
from keygait.review.reviewing import review, review_class

__all__ = [
    "ClassReport",
    "Link",
    "Pasted",
    "Pause",
    "Report",
    "Span",
    "Stretch",
    "review",
    "review_class",
]


class _CallablePackage(ModuleType):
    """Importing a package binds its name in the parent, so no function could keep that name."""

    __call__ = staticmethod(review)
    __wrapped__ = staticmethod(review)


sys.modules[__name__].__class__ = _CallablePackage
