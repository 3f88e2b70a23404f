"""Fixtures that run a test on SQLite, and again on the server that KEYGAIT_TEST_POSTGRES names."""

import os
import time
import uuid
from contextlib import ExitStack, closing

import psycopg
import pytest
import sqlalchemy as sa

from keygait import Verifier
from keygait.storage.database import Database
from keygait.verifier.store import schema
from tests.toy_models import toy_model
from tests.typists import typing

# Simulated typists whom the toy models tell far apart.
OWNER, STRANGER = 44, 56


def postgres_server():
    if not (server := os.environ.get("KEYGAIT_TEST_POSTGRES")):
        pytest.skip("no PostgreSQL server: see .ci/postgres")
    return server


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    """A database with no store in it."""
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path}/people.db"
        return
    server, name = postgres_server(), f"test_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE SCHEMA {name}")
        own = sa.make_url(server).update_query_dict({"options": f"-csearch_path={name}"})
        yield own.render_as_string(hide_password=False)
        connection.execute(f"DROP SCHEMA {name} CASCADE")


only_sqlite = pytest.mark.parametrize("url", ["sqlite"], indirect=True)


@pytest.fixture
def open_verifier(url):
    """Opens the test's store, as often as asked."""
    with ExitStack() as stack:
        yield lambda model=None, **settings: stack.enter_context(
            Verifier(url, model or toy_model(), **settings)
        )


@pytest.fixture
def verifier(open_verifier):
    """The owner is enrolled as "ann", with samples 0 to 4."""
    opened = open_verifier()
    opened.enrol("ann", enrolment())
    return opened


@pytest.fixture
def wait(monkeypatch):
    """`wait(seconds)` moves the clock on."""

    def move(seconds):
        monkeypatch.setattr(time, "time", lambda before=time.time: before() + seconds)

    return move


def enrolment(person=OWNER, device="physical"):
    return [typing(person, number, device=device) for number in range(5)]


def execute(url, statement):
    """Work on the database behind the verifier's back."""
    with closing(Database(url)) as database, database.transaction(write=True) as connection:
        result = connection.execute(statement)
        return result.mappings().all() if result.returns_rows else None


def contents(url):
    """Every table's rows, by the table's name without its prefix."""
    return {
        each.name.removeprefix("keygait_"): execute(url, each.select().order_by(*each.primary_key))
        for each in schema.SCHEMA.tables
    }
