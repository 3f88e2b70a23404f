"""An exam page that records how an essay was typed, and gives the teacher keygait's report.

Start `keygait serve`, then run this file with the same KEYGAIT_API_KEY. The one student, the essays
kept in memory and the printed link stand in for your own accounts and database.
"""

import json
import os
import secrets
from http.client import HTTPException
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal
from urllib.request import Request, urlopen

import uvicorn
from fastapi import FastAPI
from fastapi.responses import FileResponse, HTMLResponse, PlainTextResponse, Response
from jinja2 import Environment, FileSystemLoader
from pydantic import BaseModel

PORT = 3001
STUDENT_ID = "student-1"  # opaque, so that keygait never learns the name
TEACHER_KEY = secrets.token_urlsafe(16)
QUESTIONS = {
    "practice": "Describe a place that you know well, in about 200 words.",
    "exam": "Should homework be abolished? Argue for or against, in about 200 words.",
}


class Work(BaseModel):
    """`typing` is the recorder's sample. It spells out deleted text too, so guard it well."""

    text: str
    typing: Any = None


essays: dict[str, Work] = {}  # by attempt
app = FastAPI(openapi_url=None)
templates = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")), autoescape=True
)


def keygait(path: str, typing: Any, content_type: str) -> bytes | None:
    """The service's answer, or None if it refuses, is down, or something else answers."""
    service = os.environ.get("KEYGAIT_URL", "http://127.0.0.1:8000")
    call = Request(f"{service}/v1/people/{STUDENT_ID}/{path}", json.dumps(typing).encode())
    call.add_header("Content-Type", "application/json")
    call.add_header("Accept", content_type)
    call.add_unredirected_header("Authorization", f"Bearer {os.environ['KEYGAIT_API_KEY']}")
    try:
        with urlopen(call, timeout=30) as response:
            is_expected = response.headers.get_content_type() == content_type
            return response.read() if is_expected else None
    except (OSError, HTTPException) as error:
        print(f"keygait {path}: {error}", flush=True)
        return None


@app.get("/")
def start() -> HTMLResponse:
    return page("start", attempt=secrets.token_hex(8))


@app.get("/write/{task}/{attempt}")
def write(task: Literal["practice", "exam"], attempt: str) -> HTMLResponse:
    handed_in = task == "exam" and attempt in essays
    return page("write", task=task, question=QUESTIONS[task], handed_in=handed_in)


@app.post("/write/practice/{attempt}")
def enrol(work: Work) -> Response:
    """Enrol only what was written under supervision, or a helper could enrol as the student."""
    if not keygait("samples", work.typing, "application/json"):
        return PlainTextResponse("Your typing was not enrolled. Type more, or try later.", 422)
    return PlainTextResponse("Your typing is enrolled.")


@app.post("/write/exam/{attempt}")
def hand_in(attempt: str, work: Work) -> Response:
    """keygait is not called here, so an essay can be handed in while it is down."""
    if essays.setdefault(attempt, work) is work:
        link = f"http://127.0.0.1:{PORT}/report/{attempt}?key={TEACHER_KEY}"
        print(f"The teacher's report: {link}", flush=True)
    elif essays[attempt].text != work.text:
        return PlainTextResponse("Another essay was already handed in for this exam.", 409)
    return PlainTextResponse("Your essay is handed in.")


@app.get("/report/{attempt}")
def report(attempt: str, key: str = "") -> Response:
    if not secrets.compare_digest(key.encode(), TEACHER_KEY.encode()) or attempt not in essays:
        return PlainTextResponse("There is no such report.", 404)
    work = essays[attempt]
    if work.typing is None:
        return PlainTextResponse(
            f"No keystrokes were recorded for this essay of {len(work.text):,} characters. "
            "It may have been dictated, or pasted with the mouse."
        )
    if not (html := keygait("review", work.typing, "text/html")):
        return PlainTextResponse("keygait gave no report. The essay is safe, so try later.", 502)
    return HTMLResponse(html)


@app.get("/recorder.js")
def recorder() -> FileResponse:
    return FileResponse(str(files("keygait.service") / "static" / "recorder.js"))


def page(template: str, **values: object) -> HTMLResponse:
    html = templates.get_template(f"{template}.html").render(values)
    return HTMLResponse(html, headers={"Cache-Control": "no-store"})


if __name__ == "__main__":
    if "KEYGAIT_API_KEY" not in os.environ:
        raise SystemExit("Set KEYGAIT_API_KEY to the key of `keygait serve`.")
    uvicorn.run(app, port=PORT, access_log=False)
