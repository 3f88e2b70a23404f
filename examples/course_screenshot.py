"""Retake the README's picture of the demo class: `python -m examples.course_screenshot`."""

from pathlib import Path

from examples.drive_browser import chromium, serving
from keygait.course import demo, sign_in
from keygait.course.app import create_app
from keygait.course.site import Site

PICTURE = Path(__file__).resolve().parent.parent / "docs" / "images" / "course.png"


def main() -> None:
    with (
        demo.simulated_class() as (store, teacher, _),
        serving(create_app(Site(store, simulated=True))) as url,
        chromium() as browser,
    ):
        with store.records(write=True) as db:
            link = sign_in.new_link(db, teacher)
        page = browser.new_page(viewport={"width": 1060, "height": 900}, device_scale_factor=1.5)
        page.goto(f"{url}/{link}")
        for name in ("Writing about places", "A place you know well", "Review 1"):
            page.get_by_role("link", name=name).click()
        box = page.locator("section", has_text="deserve a look").bounding_box()
        clip = {"x": 0, "y": 0, "width": 1060, "height": box["y"] + box["height"] + 12}
        page.screenshot(path=PICTURE, full_page=True, clip=clip)


if __name__ == "__main__":
    main()
