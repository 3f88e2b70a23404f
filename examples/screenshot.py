"""Retake the pictures of the try-it page and of a review: `python -m examples.screenshot`."""

from pathlib import Path

from playwright.sync_api import Page

from examples.drive_browser import Keyboard, chromium, serving
from examples.make_typists import GUEST, OWNER, essay_text
from keygait import review
from keygait.cli.demo import EXAMPLES
from keygait.files.samples import read_samples
from keygait.keystrokes.sample import Device
from keygait.service.try_it import create_page, page_verifier

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"


class Visit:
    """Simulated people at the try-it page."""

    def __init__(self, page: Page, url: str, device: Device = "physical") -> None:
        page.goto(url)
        self.page, self.keyboard, self.device = page, Keyboard(page), device
        self.settle()

    def type(self, person: int, keystrokes: int | None = None) -> None:
        """Type the text on show, or its beginning."""
        self.keyboard.type(person, self.page.inner_text("#prompt")[:keystrokes], self.device)
        self.settle()

    def enter(self, person: int, keystrokes: int | None = None) -> None:
        self.type(person, keystrokes)
        self.keyboard.press("Enter")
        self.settle()

    def enrol(self, person: int, keystrokes: int | None = None) -> None:
        """Type as many sentences or entries as the page asks for."""
        for _ in range(int(self.page.inner_text("#enrolled").split()[-1])):
            self.enter(person, keystrokes)

    def choose(self, label: str) -> None:
        self.page.locator(".choices label", has_text=label).click()
        self.page.focus("#typed")

    def settle(self) -> None:
        self.page.wait_for_selector("#desk[aria-busy=false]")


def take_turns(visit: Visit) -> None:
    visit.enrol(OWNER)
    visit.enter(OWNER)
    visit.enter(OWNER)
    visit.choose("Hand over")
    visit.enter(GUEST)
    visit.type(GUEST, 44)


if __name__ == "__main__":
    with (
        page_verifier() as verifier,
        serving(create_page(verifier)) as url,
        chromium() as browser,
    ):
        page = browser.new_page(viewport={"width": 1180, "height": 690}, device_scale_factor=1.5)
        take_turns(Visit(page, url))
        page.screenshot(path=IMAGES / "try-it.png", full_page=True)

        (essay,) = read_samples(EXAMPLES / "essay.json")
        report = review(essay, read_samples(EXAMPLES / "typist-1-enrol.json"))
        page = browser.new_page(viewport={"width": 900, "height": 1500})
        page.set_content(report.to_html("A simulated essay", essay_text()))
        page.screenshot(path=IMAGES / "review.png")
        print(IMAGES)
