"""Fixtures for the tests that run in Chromium."""

import pytest
from playwright.sync_api import expect

from examples.drive_browser import chromium, find_chromium

# The default of five seconds is too few on a busy machine.
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        pytest.skip("no chromium on PATH")
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    """A page that fails the test if a script throws."""
    errors = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert not errors
