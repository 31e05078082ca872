"""Read a model's output as JSON, a label or a number."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any, Literal

import orjson

# bare: nothing but JSON. fenced: in a code fence. embedded: with other text around it.
JsonForm = Literal["bare", "fenced", "embedded", "broken", "absent"]

_FENCED = re.compile(r"```[A-Za-z0-9]*(.*?)(?:```(?=[ \t\r]*\n)|(?:```)?\Z)", re.DOTALL)
_OPENS_JSON = re.compile(r"""\{\s*["']|\A(?:```[A-Za-z0-9]*\s*)?(?:\{|\[\s*["'{\[])""")
_WRAPPING = " \t\r\n\"'`*“”‘’「」『』【】[]()"
_WORD_JOINS = re.compile(r"[\s_]+|(?<=[a-z])-(?=[a-z])")
_NUMBER = re.compile(
    r"([+-]?)([$€£¥]?) ?([+-]?)((?:[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*|0)(?:\.\d+)?|\.\d+)"
    r"(e[+-]?\d{1,3})? ?([%元€]?)",
    re.ASCII | re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class JsonOutput:
    form: JsonForm
    value: Any = None

    @property
    def parsed(self) -> bool:
        return self.form not in ("broken", "absent")


@dataclass(frozen=True, slots=True)
class Quantity:
    value: Decimal
    unit: str  # a currency sign, "%" or nothing


def without_reasoning(output: str) -> str:
    """Return what follows a reasoning model's `<think>` block; nothing if it never closed."""
    answer = output.strip()
    if not answer.startswith(("{", "[", "```")):
        # Some chat templates write the opening tag themselves.
        answer = answer.split("</think>", 1)[-1].lstrip()
    return "" if answer.startswith("<think>") else answer


def parse_json(output: str) -> JsonOutput:
    """Find the JSON in an output, and say how it was given. Broken JSON is never repaired.

    >>> parse_json('Sure: {"intent": "refund"}')
    JsonOutput(form='embedded', value={'intent': 'refund'})
    """
    answer = without_reasoning(output)
    candidates: list[tuple[JsonForm, str]] = [("bare", output), ("embedded", answer)]
    candidates += [("fenced", block) for block in reversed(_FENCED.findall(answer))]
    if opening := _OPENS_JSON.search(answer):
        start = opening.start()
        if (before := answer[:start].rstrip()).endswith("["):
            start = len(before) - 1
        closing = "]" if answer[start] == "[" else "}"
        candidates.append(("embedded", answer[start : answer.rfind(closing) + 1]))
    for form, text in candidates:
        try:
            return JsonOutput(form, orjson.loads(text))
        except orjson.JSONDecodeError:
            continue
    return JsonOutput("broken" if opening else "absent")


@lru_cache(maxsize=1024)
def normalise_label(output: str) -> str:
    """Drop what does not change a label: case, width, quotes, a full stop, `_` for a space.

    >>> normalise_label(' **Card_Arrival**.'), normalise_label("A-")
    ('card arrival', 'a-')
    """
    text = unicodedata.normalize("NFKC", without_reasoning(output)).casefold()
    return _WORD_JOINS.sub(" ", text.lstrip(_WRAPPING).rstrip(_WRAPPING + ".。!") or text)


def parse_number(output: str) -> Quantity | None:
    """Read an output that is one number and nothing else. "007" is a code, not a number."""
    text = unicodedata.normalize("NFKC", without_reasoning(output)).replace("−", "-")
    number = _NUMBER.fullmatch(text.strip(" \t\r\n\"'`*").rstrip(".。"))
    if number is None:
        return None
    sign, currency, inner_sign, figures, exponent, unit = number.groups("")
    value = Decimal((sign or inner_sign) + figures.replace(",", "") + exponent)
    return Quantity(value, (currency or unit).replace("元", "¥"))
