from examples.make_typists import OWNER, essay
from tests.service.clients import client_of, post
from tests.stores import only_sqlite
from tests.typists import typing

pytestmark = only_sqlite


def test_a_review_comes_as_json_or_as_a_page_and_is_never_throttled(open_verifier):
    with client_of(open_verifier(throttle=True)) as client:
        post(client, "%3Cb%3E/samples", typing(OWNER, 0, 800))
        first, *later = (post(client, "%3Cb%3E/review", essay()).json() for _ in range(7))
        assert all(each == first for each in later)
        assert [each["decision"] for each in first["stretches"]] == ["match", "no_match", "match"]
        assert first["pastes"][0]["characters"] == 240

        path, body = "/v1/people/%3Cb%3E/review", essay().to_json()
        page = client.post(path, content=body, headers={"Accept": "text/html"})
        assert page.headers["content-type"].startswith("text/html")
        assert "Typing review: &lt;b&gt;" in page.text
        assert client.post(f"{path}?format=html", content=body).text == page.text
        refused = client.post(f"{path}?false_flags=0.000001", content=body)
        assert refused.status_code == 422
        assert "unsupported_false_flags" in refused.text


def test_a_review_takes_edits_and_shows_the_final_text_as_text(verifier):
    text = "Mine. <b>Pasted."
    edits = [
        {"at_ms": 0, "position": 0, "inserted": 6, "origin": "typed"},
        {"at_ms": 900, "position": 6, "inserted": 10, "origin": "pasted"},
    ]
    body, path = (
        {"press_ms": [], "edits": edits, "text": text},
        "/v1/people/ann/review",
    )
    with client_of(verifier) as client:
        report = client.post(path, json=body)
        assert (report.json()["pasted_share"], "Pasted." in report.text) == (10 / 16, False)
        lenient = client.post(f"{path}?paste_limit=0.9", json=body)
        assert (report.json()["much_pasted"], lenient.json()["much_pasted"]) == (True, False)
        assert "&lt;b&gt;Pasted." in client.post(f"{path}?format=html", json=body).text
        assert client.post(path, json=body | {"text": 7}).status_code == 422
        assert client.post("/v1/people/ann/verify", json=body).status_code == 422
