from tests.stores import open_verifier, url, verifier, wait  # noqa: F401
