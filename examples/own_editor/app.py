"""A platform with its own editor: record an essay, post it, review it and show the report.

Run this file and open http://127.0.0.1:3001. A real platform would store the essay, and show the
report to the teacher alone. For a whole course with no code, see `keygait course`.
"""

from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI
from fastapi.responses import FileResponse, HTMLResponse, PlainTextResponse, Response
from pydantic import BaseModel

import keygait
from keygait.service.recorder import recorder_script

app = FastAPI(openapi_url=None)
# The writer's supervised samples. Without any, a review still finds pastes and changes of typist.
known: list[keygait.Sample] = []


class Essay(BaseModel):
    """`typing` is the recorder's sample. Its keys spell out deleted text too, so guard it well."""

    text: str
    typing: Any


@app.get("/")
def editor() -> Response:
    return FileResponse(Path(__file__).with_name("editor.html"))


@app.get("/recorder.js")
def recorder() -> Response:
    return Response(recorder_script(), media_type="text/javascript")


@app.post("/hand-in")
def hand_in(essay: Essay) -> Response:
    try:
        report = keygait.review(keygait.Sample.from_dict(essay.typing), known=known or None)
    except keygait.KeygaitError as error:
        return PlainTextResponse(f"The recording cannot be reviewed: {error}", 422)
    return HTMLResponse(report.to_html("Should homework be abolished?", text=essay.text))


if __name__ == "__main__":
    uvicorn.run(app, port=3001)
