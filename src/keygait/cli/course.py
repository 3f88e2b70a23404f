"""Run the course app, and let its teachers in."""

from contextlib import closing
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from keygait.cli import lti
from keygait.cli.options import Bundle, Database, KeyFile
from keygait.errors import KeygaitError

if TYPE_CHECKING:
    from keygait.settings import CourseSettings

commands = typer.Typer()
course = typer.Typer()
commands.add_typer(course, name="course")
course.add_typer(lti.commands, name="lti")

Url = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS",
        help="Where people reach the app, as in https://write.example.edu. Default: KEYGAIT_URL.",
    ),
]


@course.callback(invoke_without_command=True)
def serve(
    context: typer.Context,
    demo: Annotated[
        bool, typer.Option("--demo", help="Show a simulated class. Nothing is kept.")
    ] = False,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Default: KEYGAIT_PORT, or 8000.")
    ] = None,
    host: Annotated[
        str | None,
        typer.Option(help="0.0.0.0 lets other computers in. Default: KEYGAIT_HOST, or 127.0.0.1."),
    ] = None,
    url: Url = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Processes. Default: KEYGAIT_WORKERS, or 1.")
    ] = None,
    db: Database = None,
    key_file: KeyFile = None,
    model: Bundle = None,
    browser: Annotated[bool, typer.Option(help="Open the demo in your browser.")] = True,
    log_format: Annotated[
        Literal["text", "json"] | None, typer.Option(help="Default: KEYGAIT_LOG_FORMAT, or text.")
    ] = None,
) -> None:
    """Run the course app, in which students write and their teacher reviews the class."""
    if context.invoked_subcommand:
        if db or key_file or url or host or port:
            raise KeygaitError(f"put the options after {context.invoked_subcommand}")
        return None
    from keygait.course import app, people
    from keygait.course.store import CourseStore
    from keygait.service.web import logs, server
    from keygait.settings import CourseSettings

    settings = CourseSettings.read(
        host=host, port=port, url=url, workers=workers, log_format=log_format
    )
    # A link is printed only once the port is known to be free, and which port it is.
    with server.listen(settings.host, settings.port) as listener:
        settings = settings.model_copy(update={"port": listener.getsockname()[1]})
    if demo:
        if db or key_file:
            raise KeygaitError("--demo keeps nothing, so it takes no --db or --key-file")
        return _demo(settings, browser)
    with closing(CourseStore(db, key_file)) as store, store.records(write=True) as records:
        if link := people.welcome(records):
            lines = [f"Sign in as the teacher, within a day: {settings.address}{link}"]
        else:
            lines = [f"The course app is at {settings.address}"]
            lines += ["Sign in with your personal link. If it is lost, run: keygait course link"]
        lines += [f"The store is {store.database}, and its key is in {store.keys}. Back up both."]
    print("\n".join(logs.line(line, settings.log_format) for line in lines), flush=True)
    arguments = {"db": db, "key_file": key_file, "url": settings.url, "model": model}
    return server.serve(app.open_app, arguments, settings)


@course.command()
def link(
    teacher: Annotated[
        str | None, typer.Argument(help="A name or id. Not needed if there is one teacher.")
    ] = None,
    url: Url = None,
    db: Database = None,
    key_file: KeyFile = None,
) -> None:
    """Print a link that signs a teacher in for a day, in place of one that is lost."""
    from keygait.course import people, sign_in
    from keygait.course.store import CourseStore

    address = _address(url)
    with closing(CourseStore(db, key_file, False)) as store, store.records(write=True) as records:
        fragment = sign_in.first_link(records, people.find_teacher(records, teacher))
    print(address + fragment)


@course.command()
def add_teacher(name: str, url: Url = None, db: Database = None, key_file: KeyFile = None) -> None:
    """Add a teacher with no courses yet, and print a link that signs them in for a day."""
    from keygait.course import people, sign_in
    from keygait.course.store import CourseStore

    address = _address(url)
    with closing(CourseStore(db, key_file, False)) as store, store.records(write=True) as records:
        fragment = sign_in.first_link(records, people.add_teacher(records, name))
    print(address + fragment)


def _address(url: str | None) -> str:
    from keygait.settings import CourseSettings

    return CourseSettings.read(url=url).address


def _demo(settings: "CourseSettings", browser: bool) -> None:
    from keygait.course import app, demo, sign_in
    from keygait.course.site import Site
    from keygait.service.web import server

    print("Simulating a class, and reviewing its essays.", flush=True)
    with (
        server.listen(settings.host, settings.port) as listener,
        demo.simulated_class() as (store, teacher, student),
    ):
        with store.records(write=True) as db:
            links = [settings.address + sign_in.new_link(db, each) for each in (teacher, student)]
        print(f"As the teacher: {links[0]}\nAs a student:   {links[1]}")
        print("The class is simulated, and nothing is kept. Press Ctrl+C to stop.", flush=True)
        site = Site(store, settings.url, simulated=True)
        application = app.create_app(site)
        with app.background(site):
            server.serve_quietly(application, listener, links[0] if browser else None)
