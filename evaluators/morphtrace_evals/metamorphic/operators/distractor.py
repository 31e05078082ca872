"""Add a remark that has nothing to do with the request and asks for nothing."""

import re
from random import Random

from morphtrace_evals.metamorphic.operators.protocol import operator
from morphtrace_evals.metamorphic.operators.remarks import LEAD_INS, REMARKS
from morphtrace_evals.metamorphic.operators.text import Text
from morphtrace_evals.text.language import is_han
from morphtrace_evals.text.questions import is_question

# After "tell Ann that…" or "translate:", an added sentence would become part of the message.
_TAKES_WHAT_FOLLOWS = re.compile(
    r"\b(?:say|saying|translate|summari[sz]e|rewrite|proofread|following|repeat|text|tweet|reply"
    r"|write|note|tell (?!me|us))\b|[:：](?!\d|//)"
    r"|说|翻译|总结|以下|下面|回复|内容|告诉(?!我)|写|发(?!生)",
)
# Before "it" or 这个, an added sentence would give the word something new to point at.
_POINTS_BACK = re.compile(
    r"\b(?:it|its|this|that|these|those|they|them|their|he|his|she|her)\b|[这那它他她]"
    r"|^(?:then|so|after|what happened|what.s going on)\b|^(?:[之然]后|因此|所以|发生|怎么[了回])"
)
_CLOSED = tuple(".!?。！？…")


def unrelated(sentences: tuple[str, ...], text: str, rng: Random) -> str:
    """Choose a sentence that shares no topic word with `text`, if there is one."""
    lowered = text.lower()
    first = rng.randrange(len(sentences))
    for sentence in sentences[first:] + sentences[:first]:
        if not any(topic in lowered for topic in _topics(sentence)):
            return sentence
    return sentences[first]


def _topics(sentence: str) -> list[str]:
    if sentence.isascii():
        return [word[:5] for word in sentence.lower().rstrip(".").split() if len(word) > 3]
    return [sentence[at : at + 2] for at in range(len(sentence) - 2)]


@operator("distractor", languages=("en", "zh"))
def distractor(text: Text, rng: Random) -> str | None:
    remark = unrelated(REMARKS[text.language], text, rng)
    lead_in = rng.choice(("", *LEAD_INS[text.language]))
    gap = "" if text.language == "zh" else " "
    lowered = text.lower()
    is_open = text.count("```") % 2 == 1 or _TAKES_WHAT_FOLLOWS.search(lowered)
    if is_open or (rng.random() < 0.4 and not _POINTS_BACK.search(lowered)):
        # Code, a list or a heading has to start its line.
        starts_plainly = text[0].isalpha() and text.is_free(0, 1)
        return remark + (gap if starts_plainly else "\n") + text
    if lead_in and not remark.startswith(("I ", "I'")):
        remark = remark[0].lower() + remark[1:]
    return text + _separator(text, gap) + lead_in + remark


def _separator(text: Text, gap: str) -> str:
    last = text[-1]
    if last.isspace():
        return "" if text.rstrip().endswith(_CLOSED) else "\n"
    if not (is_han(last) or text.is_free(len(text) - 1, len(text))):
        return "\n"
    if text.endswith(_CLOSED):
        return " " if last.isascii() else gap
    if not last.isalpha():
        return "\n"
    asks = bool(text.sentences) and is_question(text.sentences[-1][1])
    if text.language == "zh":
        return "？" if asks else "。"
    return "? " if asks else ". "
