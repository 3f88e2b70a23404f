import pytest
from fastapi.testclient import TestClient

from keygait import KeygaitError
from keygait.service.app import create_app
from tests.service.clients import API_KEY, filled, operations
from tests.stores import only_sqlite

pytestmark = only_sqlite
KEYS = {
    "decide": ["key-for-app-old", "key-for-app-new", "key-for-both"],
    "admin": ["key-for-ops", "key-for-both"],
    "metrics": ["key-for-scraper"],
}
DECIDING = {"verify", "enrol", "auto", "watch", "end_watch", "identify", "person"}
DECIDING |= {"report_outcome", "forget_text", "review"}
ADMINISTERING = {"forget", "export", "unlock", "history"}
ADMINISTERING |= {"forget_free_typing", "forget_device", "forget_sample"}


def allowed(client, key):
    """The names of the routes that need a key and take this one."""
    headers = {"Authorization": f"Bearer {key}"}
    return {
        operation["operationId"]
        for (method, path), operation in operations(client).items()
        if "security" in operation
        and client.request(method, filled(path, "nobody"), headers=headers).status_code
        not in (401, 403)
    }


def test_a_key_opens_the_routes_of_its_roles_and_no_others(verifier):
    client = TestClient(create_app(verifier, API_KEY, keys=KEYS))
    assert allowed(client, "key-for-scraper") == {"metrics"}
    assert allowed(client, "key-for-app-old") == allowed(client, "key-for-app-new") == DECIDING
    assert allowed(client, "key-for-ops") == ADMINISTERING
    assert allowed(client, "key-for-both") == DECIDING | ADMINISTERING
    assert allowed(client, API_KEY) == DECIDING | ADMINISTERING | {"metrics"}
    refused = client.delete("/v1/people/ann", headers={"Authorization": "Bearer key-for-scraper"})
    assert (refused.status_code, refused.json()["code"]) == (403, "forbidden")
    assert verifier.person("ann").samples["physical"] == 5


def test_keys_with_roles_need_no_master_key(verifier):
    client = TestClient(create_app(verifier, keys={"metrics": ["key-for-scraper"]}))
    assert allowed(client, "key-for-scraper") == {"metrics"}
    assert allowed(client, "None") == set()


@pytest.mark.parametrize(
    "keys", [{}, {"root": [API_KEY]}, {"admin": API_KEY}, {"admin": [""]}, {"admin": ["changeme"]}]
)
def test_keys_that_would_open_too_much_or_nothing_are_refused(verifier, keys):
    with pytest.raises(KeygaitError, match="API key"):
        create_app(verifier, keys=keys)
