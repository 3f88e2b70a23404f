"""Connect the course app to learning platforms."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from keygait.cli.options import Database, KeyFile
from keygait.cli.output import print_table

if TYPE_CHECKING:
    from keygait.course.store import Records

commands = typer.Typer(help="Connect the app to Moodle, Canvas or another LTI 1.3 platform.")

PlatformName = Annotated[str, typer.Argument(help="Its id or client id: see `list`.")]


@commands.command()
def link(
    url: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="The app's. Default: KEYGAIT_URL.")
    ] = None,
    db: Database = None,
    key_file: KeyFile = None,
) -> None:
    """Print a link with which one platform can register itself, within a week."""
    from keygait.course.lti.records import issue_ticket
    from keygait.settings import CourseSettings

    address = CourseSettings.read(url=url).address
    with _records(db, key_file) as records:
        key = issue_ticket(records, "registration")
    print(f"{address}lti/register?key={key}")


@commands.command()
def add(
    issuer: Annotated[str, typer.Option(help="Moodle calls it the platform ID.")],
    client_id: Annotated[str, typer.Option(help="The id that the platform gave the tool.")],
    deployment: Annotated[list[str], typer.Option(help="A deployment id. It may be repeated.")],
    auth_url: Annotated[str, typer.Option(help="Where the platform signs users in.")],
    token_url: Annotated[str, typer.Option(help="Where it gives access tokens.")],
    keys_url: Annotated[str, typer.Option(help="Where it publishes its keys.")],
    audience: Annotated[
        str | None, typer.Option(help="Of requests for tokens, if it is not --token-url.")
    ] = None,
    db: Database = None,
    key_file: KeyFile = None,
) -> None:
    """Register a platform by hand, or correct its registration."""
    from keygait.course.lti import calls, registration

    given = {
        "issuer": issuer,
        "authorization_endpoint": auth_url,
        "token_endpoint": token_url,
        "jwks_uri": keys_url,
        "authorization_server": audience,
    }
    endpoints = calls.read(registration.Endpoints, given, "the registration")
    with _records(db, key_file) as records:
        platform = registration.add(records, endpoints, client_id, deployment)
    print(f"Registered {issuer} as platform {platform.id[:8]}.")


@commands.command("list")
def list_platforms(db: Database = None, key_file: KeyFile = None) -> None:
    """List the platforms, with their courses and the calls to them that are still to be made."""
    from keygait.course.lti.records import Context, Job, Platform

    rows = []
    with _records(db, key_file, write=False) as records:
        for each in records.all(Platform):
            contexts = records.all(Context, platform=each.id)
            waiting = sum(len(records.all(Job, context=context.id)) for context in contexts)
            names = each.id[:8], each.issuer, each.client_id, " ".join(each.deployments) or "any"
            rows.append((*names, len(contexts), waiting))
    if rows:
        print_table(("id", "issuer", "client id", "deployments", "courses", "calls waiting"), rows)
    else:
        print("No platform is registered. Start with `keygait course lti link`.")


@commands.command()
def deploy(
    platform: PlatformName, deployment: str, db: Database = None, key_file: KeyFile = None
) -> None:
    """Accept launches from one more deployment of a platform."""
    from keygait.course.lti import registration

    with _records(db, key_file) as records:
        found = registration.named(records, platform)
        if found.deployments and deployment not in found.deployments:
            found.deployments.append(deployment)
            records.put(found)
    print(f"Launches from the deployment {deployment} are accepted.")


@commands.command()
def remove(platform: PlatformName, db: Database = None, key_file: KeyFile = None) -> None:
    """Stop accepting a platform's launches, and unlink its courses. They stay until they expire."""
    from keygait.course.lti import registration

    with _records(db, key_file) as records:
        found = registration.named(records, platform)
        records.erase(type(found), id=found.id)
    print(f"Removed {found.issuer}, client {found.client_id}.")


@contextmanager
def _records(db: str | None, key_file: Path | None, write: bool = True) -> Iterator["Records"]:
    from keygait.course.store import CourseStore
    from keygait.storage.location import read_only

    location = db if write else read_only(db, CourseStore.schema.name)
    with (
        closing(CourseStore(location, key_file, create=write)) as store,
        store.records(write=write) as records,
    ):
        yield records
