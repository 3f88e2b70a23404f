"""The service's log, as text or as one JSON object a line. Paths hold names, so it has none."""

import json
import logging
from datetime import UTC, datetime
from typing import Any


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "message": record.getMessage(),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line)


def line(message: str, log_format: str) -> str:
    """A notice from before the log is set up, in the log's format."""
    record = logging.LogRecord("keygait", logging.INFO, "", 0, message, None, None)
    return JsonFormatter().format(record) if log_format == "json" else message


def configuration(log_format: str) -> dict[str, Any]:
    """For `logging.config.dictConfig`. It covers uvicorn's lines too."""
    formatters = {
        "text": {"format": "%(asctime)s %(levelname)s %(message)s"},
        "json": {"()": f"{__name__}.{JsonFormatter.__name__}"},
    }
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"chosen": formatters[log_format]},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "chosen"}},
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        "loggers": {"keygait": {"level": "INFO"}, "uvicorn": {"level": "INFO"}},
    }
