"""Retake the console's pictures in docs/images: `python -m examples.console_screenshots`."""

import secrets
from pathlib import Path

from examples.drive_browser import chromium, serving
from keygait import Verifier
from keygait.service.app import create_app
from keygait.service.console import simulation

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"
KEY = secrets.token_hex(16)
PAGES = {"console": "", "console-person": f"/person?name={simulation.name_of(simulation.ATTACKED)}"}

if __name__ == "__main__":
    clock = simulation.Clock()
    with Verifier("sqlite://", throttle=True, history_days=90, clock=clock) as verifier:
        simulation.simulate(verifier, clock, people=90)
        with serving(create_app(verifier, KEY, simulated=True)) as url, chromium() as browser:
            page = browser.new_page(
                viewport={"width": 1240, "height": 940},
                extra_http_headers={"Authorization": f"Bearer {KEY}"},
            )
            for name, path in PAGES.items():
                page.goto(f"{url}/console{path}")
                page.screenshot(path=IMAGES / f"{name}.png")
                print(IMAGES / f"{name}.png")
