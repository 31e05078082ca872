"""Read what a model judge decided. A judge that did not decide is an error, never a verdict."""

import re
from collections.abc import Sequence

from morphtrace.errors import UnavailableError
from morphtrace_evals.outputs import without_reasoning
from morphtrace_evals.targets.model import Reply

_MARKUP = r"""[ \t*_`"'#>\[\]()-]"""
_LINK = rf"{_MARKUP}{{0,8}}(?:[:：=|]|is\b:?|是|为)(?:\s|{_MARKUP}){{0,16}}"
_VERDICT_NAMES = ("verdict", "final answer", "结论", "判定")


class JudgeError(UnavailableError):
    """The judge gave no usable verdict, so the answer is neither right nor wrong."""


def read_verdict(reply: Reply, choices: Sequence[str]) -> str:
    """Return the choice after the last "Verdict:", or else the one alone on the last line."""
    text = _finished_text(reply)
    verdict = _last_choice(text, "|".join(_VERDICT_NAMES), choices)
    if verdict is None:
        last_line = text.rstrip("` \n").rpartition("\n")[2].strip(" \t\r*_`\"'#>[]().。!")
        verdict = _spelled_as_given(last_line, choices)
    if verdict is None:
        raise JudgeError(f"The judge's reply has no verdict ({' or '.join(choices)}).")
    return verdict


def read_ratings(reply: Reply, criteria: Sequence[str], choices: Sequence[str]) -> dict[str, str]:
    """Return each criterion's last rating, from `criterion: choice` lines or a JSON object."""
    text = _finished_text(reply)
    ratings = {}
    for criterion in criteria:
        # "correct" must not take the rating of "factually correct".
        others = [name for name in criteria if name != criterion and name.endswith(criterion)]
        own_text = re.sub("|".join(map(_name_pattern, others)), "", text, flags=re.IGNORECASE)
        if rating := _last_choice(own_text, _name_pattern(criterion), choices):
            ratings[criterion] = rating
    if missing := [criterion for criterion in criteria if criterion not in ratings]:
        raise JudgeError(
            f"The judge rated {len(ratings)} of {len(criteria)} criteria: "
            f"no rating for {', '.join(missing)}."
        )
    return ratings


def _finished_text(reply: Reply) -> str:
    if reply.error is not None:
        raise JudgeError(f"The call to the judge failed: {reply.error}")
    if reply.finish_reason in ("length", "max_tokens"):
        raise JudgeError(
            f"The judge's reply was cut off (finish_reason: {reply.finish_reason}). "
            "Raise the judge's max_tokens."
        )
    return without_reasoning(reply.output or "")


def _name_pattern(name: str) -> str:
    return "[ _-]".join(map(re.escape, re.split("[ _-]", name)))


def _last_choice(text: str, name: str, choices: Sequence[str]) -> str | None:
    choice = "|".join(map(re.escape, sorted(choices, key=len, reverse=True)))
    # "same or different" repeats the question, and "3.5" is not the choice "3".
    undecided = rf"(?![a-z0-9]|\.\d|{_MARKUP}{{0,4}}(?:or|/|\|) ?{_MARKUP}{{0,4}}(?:verdict|[a-z]))"
    stated = list(re.finditer(rf"(?<![a-z0-9])(?:{name}){_LINK}", text, re.IGNORECASE))
    if not stated:
        return None
    # Only the last statement counts: an earlier one may be the very verdict that it withdraws.
    given = re.match(rf"({choice}){undecided}", text[stated[-1].end() :], re.IGNORECASE)
    return _spelled_as_given(given[1], choices) if given else None


def _spelled_as_given(word: str, choices: Sequence[str]) -> str | None:
    return next((choice for choice in choices if choice.lower() == word.lower()), None)
