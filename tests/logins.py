"""Simulated entries of fixed texts."""

from examples.make_typists import type_text
from keygait import Sample
from tests.stores import OWNER
from tests.toy_models import PASSWORD

EMAIL = "ann lee at example org"


def entry(person, number, text=PASSWORD, label="password"):
    typed = type_text(person, number, text)
    return Sample(typed.press, typed.release, typed.codes, fixed_text=label)


def entries(person=OWNER):
    return [entry(person, number) for number in range(5)]


def login(person, number, email=EMAIL, password=PASSWORD):
    typed = type_text(person, number, email + password)
    labels = ["email"] * len(email) + ["password"] * len(password)
    return Sample(typed.press, typed.release, typed.codes, fixed_text=labels)
