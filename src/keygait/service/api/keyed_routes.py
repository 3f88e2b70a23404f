"""Routes behind a key.

They are declared as FastAPI's are, so OpenAPI describes them. FastAPI would then work through each
declaration again on every request, which doubles the function calls of the HTTP layer. Here one
pydantic call checks the parameters, and a route that can change anything refuses unknown ones.
"""

import inspect
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Annotated, Any, get_args

from fastapi import APIRouter, Depends, Request, Response, Security, params
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from pydantic import TypeAdapter, ValidationError, create_model

from keygait.errors import KeygaitError, describe_problems
from keygait.service.api_keys import Role, bearer_key, key_name
from keygait.service.backend import Backend
from keygait.service.web.requests import read_body, read_query

_bearer = HTTPBearer(description="An API key with the role that the route names.")

# A route's first parameter is `backend`, with one of these types. It says which role the key needs.
Decide = Annotated[Backend, Security(_bearer, scopes=[Role.DECIDE])]
Administer = Annotated[Backend, Security(_bearer, scopes=[Role.ADMIN])]
ReadMetrics = Annotated[Backend, Security(_bearer, scopes=[Role.METRICS])]
# A parameter `by` of this type names the caller, for the record of actions.
Caller = Annotated[str, Depends(lambda: "")]


class _KeyedRoute(APIRoute):
    """After `backend` come `request`, if the route reads a body, and single annotated values."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        signature = inspect.signature(self.endpoint)
        declared = dict(signature.parameters)
        role = Role(get_args(declared.pop("backend").annotation)[1].scopes[0])
        # Older versions of FastAPI leave a bearer key's scopes out of the description.
        self.openapi_extra = {**(self.openapi_extra or {}), "x-role": role}
        reads_body = declared.pop("request", None) is not None
        names_caller = declared.pop("by", None) is not None
        places = {name: get_args(each.annotation)[-1] for name, each in declared.items()}
        queries = [name for name, place in places.items() if isinstance(place, params.Query)]
        headers = [name for name, place in places.items() if isinstance(place, params.Header)]
        fields: dict[str, Any] = {
            name: (each.annotation, ... if each.default is each.empty else each.default)
            for name, each in declared.items()
        }
        model = create_model("Parameters", **fields)
        answers = TypeAdapter(Any if self.response_model is None else self.response_model)

        async def handle(request: Request) -> Response:
            backend: Backend = request.app.state.backend
            # First, so that no body is read for a stranger.
            key = backend.keys.require(role, bearer_key(request.headers.get("authorization", "")))
            strict = request.method != "GET"
            given: dict[str, Any] = (
                read_query(request, queries, strict=strict) | request.path_params
            )
            for name in headers:
                given[name] = request.headers.get(name.replace("_", "-"))
            try:
                values = vars(model.model_validate(given))
            except ValidationError as error:
                raise KeygaitError(describe_problems(error)) from None
            if names_caller:
                values["by"] = f"The API, with {key_name(key)}"
            if reads_body:
                values["request"] = request
            elif strict and (await read_body(request)).strip() not in (b"", b"{}", b"null"):
                raise KeygaitError("this route takes no body")
            answer = await self.endpoint(backend=backend, **values)
            if isinstance(answer, Response):
                return answer
            return Response(answers.dump_json(answer), media_type="application/json")

        return handle


keyed_router = partial(APIRouter, route_class=_KeyedRoute)
