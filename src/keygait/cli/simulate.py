"""The console on simulated traffic."""

from contextlib import suppress
from typing import Annotated

import typer

from keygait.cli.options import Bundle

commands = typer.Typer()

_LOOPBACK = "127.0.0.1"


@commands.command()
def simulate(
    people: Annotated[int, typer.Option(min=1, max=1000, help="How many to make up.")] = 90,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 0,
    model: Bundle = None,
    browser: Annotated[bool, typer.Option(help="Open the console in your browser.")] = True,
) -> None:
    """Look at the console with a month of simulated logins. Your own store is not touched."""
    import secrets
    import threading
    import webbrowser

    from keygait.service import server
    from keygait.service.app import create_app
    from keygait.service.console import traffic
    from keygait.verifier import Verifier

    clock, key = traffic.Clock(), secrets.token_hex(8)
    with (
        suppress(KeyboardInterrupt),
        server.listen(_LOOPBACK, port) as listener,
        Verifier("sqlite://", model, throttle=True, history_days=90, clock=clock) as verifier,
    ):
        print(f"Simulating {traffic.DAYS} days of logins. No real person typed them.", flush=True)
        traffic.simulate(verifier, clock, people)
        url = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/console"
        print(f"The console is at {url}\nSign in with the key {key}")
        print("Nothing is kept. Press Ctrl+C to stop.", flush=True)
        if browser:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        server.run_one(create_app(verifier, key, simulated=True), listener)
