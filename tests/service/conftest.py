from tests.browser import browser, page  # noqa: F401
from tests.stores import open_verifier, url, verifier, wait  # noqa: F401
