import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from keygait import Verifier
from keygait.keystrokes.sample import FIELDS
from keygait.service.app import create_app
from scripts import reference_tables
from tests.service.clients import API_KEY, AUTHORIZED, client_of, filled, operations
from tests.stores import enrolment
from tests.toy_models import toy_model


@pytest.fixture
def verifier():
    with Verifier("sqlite://", toy_model(), throttle=True) as opened:
        opened.enrol("user-1", enrolment())
        yield opened


def test_the_example_body_is_accepted_and_every_answer_has_examples(verifier):
    client = client_of(verifier)
    described = operations(client)
    for route in ("samples", "verify", "auto", "watches/{id}"):
        operation = described["post", path := "/v1/people/{name}/" + route]
        body = operation["requestBody"]["content"]["application/json"]["example"]
        answer = client.post(filled(path, "user-1"), json=body)
        examples = operation["responses"]["200"]["content"]["application/json"]["examples"]
        assert (answer.status_code, answer.json()["code"] == "replay") == (200, False)
        assert any(each["value"].keys() <= answer.json().keys() for each in examples.values())


def test_the_described_sample_has_the_fields_of_the_real_one(verifier):
    body = operations(client_of(verifier))["post", "/v1/identify"]["requestBody"]
    assert tuple(body["content"]["application/json"]["schema"]["properties"]) == FIELDS


def test_the_manuals_tables_are_the_codes():
    page = reference_tables.PAGE.read_text("utf-8")
    assert page == reference_tables.current(page), "run python -m scripts.reference_tables"


@pytest.mark.parametrize("mode", schemathesis.GenerationMode, ids=lambda mode: mode.value)
def test_schemathesis_finds_no_server_error(verifier, mode):
    schema = schemathesis.openapi.from_asgi("/openapi.json", create_app(verifier, API_KEY))
    statuses = set()

    def fuzz(operation):
        @settings(max_examples=8, suppress_health_check=list(HealthCheck))
        @given(case=operation.as_strategy(generation_mode=mode), known=...)
        def check(case, known: bool):
            if known and case.path_parameters:
                verifier.enrol("user-1", enrolment())
                case.path_parameters["name"] = "user-1"
            checks = [not_a_server_error, response_schema_conformance]
            statuses.add(case.call_and_validate(headers=AUTHORIZED, checks=checks).status_code)

        check()

    for path, methods in schema.raw_schema["paths"].items():
        for method in methods if path.startswith("/v1/") else ():
            fuzz(schema[path][method])
    assert statuses >= {200, 422}
