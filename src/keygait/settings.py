"""The KEYGAIT_* variables. No other module reads them.

They come in groups, so that a mistake in the service's port does not stop the library.
"""

import re
import socket
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from keygait.errors import KeygaitError


class _Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="KEYGAIT_", env_ignore_empty=True, frozen=True, defer_build=True
    )

    @classmethod
    def read(cls, **options: Any) -> Self:
        """Each setting from its option unless that is None, else its variable, else its default."""
        given = {name: value for name, value in options.items() if value is not None}
        try:
            return cls(**given)
        except ValidationError as error:
            # The value may be a secret, so it is not shown.
            problem = error.errors()[0]
            name = str(problem["loc"][0])
            source = f"--{name.replace('_', '-')}" if name in given else f"KEYGAIT_{name.upper()}"
            raise KeygaitError(f"{source}: {problem['msg']}") from None


class StoreSettings(_Settings):
    """The store, its key, the model and whether the site fits it. The library reads these too."""

    db: str | None = Field(None, repr=False)
    key_file: Path | None = None
    encryption_key: SecretStr | None = None
    model: Path | None = None
    calibrate: bool = True


class DecisionSettings(_Settings):
    """How the commands and the service decide. The verifier checks the ranges."""

    fmr: float = 0.01
    throttle: bool = True
    adapt: bool | None = None
    watch_idle_seconds: float = 1800
    history_days: float = 0
    shadow: bool = False


def _unless_kubernetes(port: object) -> object:
    # Kubernetes sets KEYGAIT_PORT=tcp://10.0.0.1:80 in every pod near a Service named keygait.
    # That is the Service's port, which need not be the container's.
    return _PORT if isinstance(port, str) and port.startswith(("tcp://", "udp://")) else port


def _split(keys: object) -> object:
    return keys.replace(",", " ").split() if isinstance(keys, str) else keys


_PORT = 8000
_Keys = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split), Field(repr=False)]


class ServiceSettings(_Settings):
    """Where the service listens, who may call it, and how it logs."""

    host: str = "127.0.0.1"
    port: Annotated[int, BeforeValidator(_unless_kubernetes), Field(ge=0, le=65535)] = _PORT
    workers: int = Field(1, ge=1)
    log_format: Literal["text", "json"] = "text"
    api_key: str = Field("", repr=False)
    decide_keys: _Keys = ()
    admin_keys: _Keys = ()
    metrics_keys: _Keys = ()


def _root(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#@]+(/[^\s?#]*)?", url):
        raise ValueError("expected an address such as https://write.example.edu")
    return url.rstrip("/") + "/"


class CourseSettings(ServiceSettings):
    """`url` is where people reach the course app, if that is not where it listens."""

    url: Annotated[str, AfterValidator(_root)] | None = None

    @property
    def address(self) -> str:
        host = socket.gethostname() if self.host in ("0.0.0.0", "::") else self.host
        return self.url or f"http://{f'[{host}]' if ':' in host else host}:{self.port}/"


class ResearchSettings(_Settings):
    """Where the prepared corpora are."""

    data: Path | None = None
