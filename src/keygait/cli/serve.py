"""Run the service and the try-it page."""

from typing import Annotated, Literal

import typer

from keygait.cli.options import (
    Adapt,
    Bundle,
    Calibrate,
    Database,
    Fmr,
    HistoryDays,
    KeyFile,
    Shadow,
    Throttle,
)

commands = typer.Typer()


@commands.command()
def serve(
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Default: KEYGAIT_PORT, or 8000.")
    ] = None,
    host: Annotated[
        str | None,
        typer.Option(help="The address to listen on. Default: KEYGAIT_HOST, or 127.0.0.1."),
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(min=1, help="Processes: one for each core. Default: KEYGAIT_WORKERS, or 1."),
    ] = None,
    db: Database = None,
    key_file: KeyFile = None,
    model: Bundle = None,
    fmr: Fmr = None,
    throttle: Throttle = None,
    adapt: Adapt = None,
    calibrate: Calibrate = None,
    watch_idle_seconds: Annotated[
        float | None,
        typer.Option(
            help="When an idle watch expires. Default: KEYGAIT_WATCH_IDLE_SECONDS, or 1800."
        ),
    ] = None,
    history_days: HistoryDays = None,
    shadow: Shadow = None,
    log_format: Annotated[
        Literal["text", "json"] | None, typer.Option(help="Default: KEYGAIT_LOG_FORMAT, or text.")
    ] = None,
) -> None:
    """Run the HTTP service. Its bearer key is KEYGAIT_API_KEY, or one that it makes."""
    from keygait.service.api_keys import find_keys
    from keygait.service.app import open_app
    from keygait.service.web import logs, server
    from keygait.settings import DecisionSettings, ServiceSettings

    settings = ServiceSettings.read(host=host, port=port, workers=workers, log_format=log_format)
    deciding = DecisionSettings.read(
        fmr=fmr,
        throttle=throttle,
        adapt=adapt,
        watch_idle_seconds=watch_idle_seconds,
        history_days=history_days,
        shadow=shadow,
    )
    keys, file = find_keys(settings)
    if file:
        notice = f"KEYGAIT_API_KEY is not set, so the API key is the one in {file}"
        print(logs.line(notice, settings.log_format), flush=True)
    store = {"url": db, "model": model, "key_file": key_file, "calibrate": calibrate}
    verifier = store | deciding.model_dump(exclude={"fmr"})
    app = keys | {"fmr": deciding.fmr}
    server.serve(
        open_app, {"verifier": verifier, "app": app, "workers": settings.workers}, settings
    )


@commands.command("try")
def try_it(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 0,
    model: Bundle = None,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
) -> None:
    """Try your own typing on a local page. Nothing is kept."""
    from keygait.service.try_it import create_page, page_verifier
    from keygait.service.web import server

    with page_verifier(model) as verifier, server.listen(server.LOOPBACK, port) as listener:
        url = server.address(listener)
        print(f"The page is at {url}\nNothing is kept. Press Ctrl+C to stop.", flush=True)
        server.serve_quietly(create_page(verifier), listener, url if browser else None)
