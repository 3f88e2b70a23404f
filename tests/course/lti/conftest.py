from functools import cache

import jwt
import pytest
from lti1p3platform.registration import Registration

from examples.drive_browser import serving
from keygait.course.lti import registration
from tests.course.lti.platforms import Platform

# The platform's library checks its private key anew for each signature, which is most of its time.
load_key = cache(jwt.algorithms.load_pem_private_key)
public_part = cache(Registration.get_jwk)


@pytest.fixture
def stranger(school, monkeypatch):
    """A platform that the app does not know yet. To a browser, the two are different sites."""
    monkeypatch.setattr(jwt.algorithms, "load_pem_private_key", load_key)
    monkeypatch.setattr(Registration, "get_jwk", public_part)
    platform = Platform()
    with serving(school.app) as tool, serving(platform.app) as url:
        platform.connect(url.replace("127.0.0.1", "localhost"), tool)
        platform.tool = tool
        school.site.url = f"{tool}/"
        yield platform


@pytest.fixture
def platform(school, stranger):
    with school.store.records(write=True) as db:
        registration.add(db, registration.Endpoints(**stranger.configuration()), "client-1", ["1"])
    return stranger
