"""A value as a spreadsheet cell."""

import re
from functools import lru_cache
from typing import Any

import orjson

_FORMULA = re.compile(r"'*(?:\s*[=+\-@]|[\t\r])")
_CHINESE_NAMES = {"输入": "input", "问题": "question", "文本": "text"}
_CHINESE_NAMES |= {"标签": "label", "意图": "intent"}
_CHINESE_NAMES |= dict.fromkeys(
    ("期望", "期望输出", "期望结果", "预期", "预期输出", "预期结果", "标准答案"), "expected"
)


def safe_cell(value: Any) -> str:
    """Return a CSV cell that a spreadsheet shows as it is, and never runs.

    >>> safe_cell("=1+1"), safe_cell(-1), safe_cell(["a"])
    ("'=1+1", '-1', '["a"]')
    """
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return "" if value is None else orjson.dumps(value).decode()


def unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


@lru_cache(maxsize=1024)
def column_name(name: str) -> str:
    """Return "must_cite" for " Must Cite", "must-cite" and "mustCite", and "input" for "输入"."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name)
    usual = "_".join(words.replace("-", " ").lower().split())
    return _CHINESE_NAMES.get(usual, usual)
