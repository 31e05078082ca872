"""Keeping keys out of run files, spans, reports and errors."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

import orjson

from morphtrace_evals.cases.texts import map_texts

HIDDEN = "[hidden]"
_SECRET_NAME = re.compile(
    r"(key|token|secret|password|sig|signature|cookie|auth|authorization)$", re.I
)
_SECRET_VARIABLE = re.compile(r"(API_?KEY|ACCESS_KEY|SECRET_KEY|TOKEN|SECRET)$")


class Secrets:
    """The targets' keys, and those in the environment, which a `py:` target may let slip."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        self._values: list[str] = []
        self._encoded: list[bytes] = []
        self.add(values)
        self.add(value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name))

    def add(self, values: Iterable[str]) -> None:
        # Local servers take a word such as "EMPTY" as their key. Hiding it would change answers.
        keys = {
            value
            for value in map(str.strip, values)
            if len(value) >= (16 if value.isalpha() else 8) and value.isprintable()
        }
        self._values = sorted({*self._values, *keys}, key=len, reverse=True)
        self._encoded = [orjson.dumps(value)[1:-1] for value in self._values]

    def found_in(self, json: bytes) -> bool:
        return any(secret in json for secret in self._encoded)

    def hide(self, value: Any) -> Any:
        return map_texts(value, self._hide_in_text)

    def _hide_in_text(self, text: str) -> str:
        for secret in self._values:
            text = text.replace(secret, HIDDEN)
        return text


def hide_by_name(values: Mapping[str, Any]) -> dict[str, Any]:
    """Hide the text under each name that sounds like a key's."""
    return {name: HIDDEN if _is_secret(name, value) else value for name, value in values.items()}


def secrets_among(values: Mapping[str, Any]) -> list[str]:
    return [value for name, value in values.items() if _is_secret(name, value)]


def _is_secret(name: str, value: Any) -> bool:
    return isinstance(value, str) and _SECRET_NAME.search(name) is not None
