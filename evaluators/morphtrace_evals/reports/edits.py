"""Where two texts differ, a word at a time (a character at a time in Chinese)."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import accumulate, groupby

_TOKEN = re.compile(r"[0-9A-Za-zÀ-ɏ']+|.", re.DOTALL)
# Matching is quadratic, so a longer stretch between the first and last change is one edit.
_MAX_MATCHED_TOKENS = 1000


@dataclass(frozen=True, slots=True)
class Edit:
    """`before[start:end]` became `after[new_start:new_end]`."""

    start: int
    end: int
    new_start: int
    new_end: int


def edits(before: str, after: str) -> list[Edit]:
    old, new = _TOKEN.findall(before), _TOKEN.findall(after)
    if old == new:
        return []
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    old_middle, new_middle = old[head : len(old) - tail], new[head : len(new) - tail]
    changes = [(0, len(old_middle), 0, len(new_middle))]
    if max(len(old_middle), len(new_middle)) <= _MAX_MATCHED_TOKENS:
        steps = SequenceMatcher(None, old_middle, new_middle, autojunk=False).get_opcodes()
        changes = [step[1:] for step in steps if step[0] != "equal"]
    start = sum(map(len, old[:head]))
    old_at = list(accumulate(map(len, old_middle), initial=start))
    new_at = list(accumulate(map(len, new_middle), initial=start))
    return [Edit(old_at[i], old_at[j], new_at[k], new_at[m]) for i, j, k, m in changes]


def _shared_start(old: list[str], new: list[str]) -> int:
    shorter = min(len(old), len(new))
    return next((at for at in range(shorter) if old[at] != new[at]), shorter)


def highlights(text: str, edited_from: str | None) -> list[tuple[str, bool]]:
    """Split `text` into pieces, each with whether it is new. A deletion marks its neighbour.

    >>> highlights("lost my crad", "lost my card")
    [('lost my ', False), ('crad', True)]
    """
    if edited_from is None:
        return [(text, False)]
    marked: set[int] = set()
    for edit in edits(edited_from, text):
        marked.update(range(edit.new_start, edit.new_end) or [max(edit.new_start - 1, 0)])
    runs = groupby(enumerate(text), key=lambda pair: pair[0] in marked)
    return [("".join(char for _, char in run), is_new) for is_new, run in runs]
