"""The console on simulated traffic."""

from contextlib import suppress
from typing import Annotated

import typer

from keygait.cli.options import Bundle

commands = typer.Typer()


@commands.command()
def simulate(
    people: Annotated[int, typer.Option(min=1, max=1000, help="How many to make up.")] = 90,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 0,
    model: Bundle = None,
    browser: Annotated[bool, typer.Option(help="Open the console in your browser.")] = True,
) -> None:
    """Look at the console with a month of simulated logins. Your own store is not touched."""
    import secrets

    from keygait.service.app import create_app
    from keygait.service.console import simulation
    from keygait.service.web import server
    from keygait.verifier import Verifier

    clock, key = simulation.Clock(), secrets.token_hex(16)
    with (
        suppress(KeyboardInterrupt),
        server.listen(server.LOOPBACK, port) as listener,
        Verifier("sqlite://", model, throttle=True, history_days=90, clock=clock) as verifier,
    ):
        print("Simulating a month of logins. No real person typed them.", flush=True)
        simulation.simulate(verifier, clock, people)
        url = f"{server.address(listener)}/console"
        print(f"The console is at {url}\nSign in with the key {key}")
        print("Nothing is kept. Press Ctrl+C to stop.", flush=True)
        app = create_app(verifier, key, simulated=True)
        server.serve_quietly(app, listener, url if browser else None)
