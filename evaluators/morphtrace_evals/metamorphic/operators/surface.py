"""Punctuation, white space and letter case: edits that need no knowledge of the words."""

import re
from collections.abc import Iterator
from random import Random

from morphtrace_evals.metamorphic.operators.protocol import operator
from morphtrace_evals.metamorphic.operators.text import Replacement, Text
from morphtrace_evals.text.language import is_han
from morphtrace_evals.text.questions import is_question

_WIDE = dict(zip(",?!;:.", "，？！；：。", strict=True))
_NARROW = {wide: narrow for narrow, wide in _WIDE.items()}
_MARK = re.compile(r"[,?!;:.，？！；：。]+")
_APOSTROPHE = re.compile(r"(?<=[A-Za-z])['’](?=[a-z])")
_SPACE = re.compile(r"(?<=\S) (?=\S)")
_WORD = re.compile(r"[^\W\d_]+(?:['’][a-z]+)?")
_LATIN_WORD = re.compile(r"[A-Za-z]{2,}")


def _choose(text: Text, kinds: list[list[Replacement]], rng: Random) -> str | None:
    """Apply one kind of change, with all its replacements that protected text allows."""
    allowed = [[each for each in kind if text.is_free(*each[:2])] for kind in kinds]
    allowed = [kind for kind in allowed if kind]
    return text.replaced(*rng.choice(allowed)) if allowed else None


@operator("character", mild=True)
def punctuation(text: Text, rng: Random) -> str | None:
    """Drop, add or double the final mark, or type the marks in the other keyboard mode."""
    kinds = [[ending] for ending in _endings(text)]
    marks = [found for found in _MARK.finditer(text) if len(found[0]) == 1]
    if text.language == "zh":
        for forms in (_NARROW, _WIDE):
            kinds.append([(*m.span(), forms[m[0]]) for m in marks if _may_switch(text, m, forms)])
    elif text.language == "en":
        other = {"'": "’", "’": "'"}
        kinds.append([(*m.span(), other[m[0]]) for m in _APOSTROPHE.finditer(text)])
        kinds.append([(*m.span(), _WIDE[m[0]]) for m in marks if _is_after_word(text, m, ",?!")])
        kinds.append([(*m.span(), f" {m[0]}") for m in marks if _is_after_word(text, m, ",?!")])
    return _choose(text, kinds, rng)


def _is_after_word(text: str, mark: re.Match[str], among: str) -> bool:
    return mark[0] in among and text[mark.start() - 1 : mark.start()].isalpha()


def _may_switch(text: str, mark: re.Match[str], forms: dict[str, str]) -> bool:
    # Beside a figure or a Latin word, a narrow mark would become part of it: 3，500 is not 3,500.
    before, after = text[mark.start() - 1 : mark.start()], text[mark.end() : mark.end() + 1]
    return mark[0] in forms and is_han(before) and not (after.isascii() and after.strip())


def _endings(text: Text) -> Iterator[Replacement]:
    end = len(text.rstrip())
    last = text[end - 1]
    asks = bool(text.sentences) and is_question(text.sentences[-1][1].rstrip("?？"))
    if last.isalpha():
        # A mark after a link or an id could be read as part of it.
        if text.language != "other" and (is_han(last) or text.is_free(end - 1, end)):
            mark = "?" if asks else "."
            yield end, end, _WIDE[mark] if is_han(last) else mark
    elif last in ".。!！?？" and text[end - 2] not in ".。!！?？":
        # Without its mark, "You charged me?" is a statement.
        if last not in "?？" or asks:
            yield end - 1, end, ""
        if last not in ".。":
            yield end - 1, end, last * 2


@operator("character", mild=True)
def whitespace(text: Text, rng: Random) -> str | None:
    """Double a space, break a line, or put a space between two Chinese words."""
    choices = [
        (at.start(), at.end(), new)
        for at in _SPACE.finditer(text)
        if text.is_free(*at.span())
        for new in ("  ", "  ", " \n")
    ]
    if text.language == "zh":
        from morphtrace_evals.metamorphic.operators.chinese.lexicon import word_gaps

        choices += [(at, at, " ") for at in word_gaps(text, rng) if text.is_free(at, at)]
    if choices:
        return text.replaced(rng.choice(choices))
    return None if text[-1].isspace() else f"{text} "


@operator("character", mild=True)
def case(text: Text, rng: Random) -> str | None:
    """Forget the shift key, press it once too often, or leave caps lock on."""
    pattern = _LATIN_WORD if text.language == "zh" else _WORD
    words = [word for word in pattern.finditer(text) if text.is_free(*word.span())]
    starts = {start for start, _ in text.sentences}
    # A capital inside a sentence marks a name, and "us" or "it" in capitals would become one.
    openers = [word for word in words if word.start() in starts or word[0] == "I"]
    lower = [word for word in words if word[0].islower() and word[0].isascii()]
    kinds = [
        [(*word.span(), word[0].lower()) for word in openers if word[0][0].isupper()],
        [(*word.span(), word[0].capitalize()) for word in lower if word.start() in starts],
    ]
    if long_words := [word for word in lower if len(word[0]) > 3]:
        word = rng.choice(long_words)
        kinds.append([(*word.span(), word[0].upper())])
    if text.language == "zh" or (
        text.isascii() and not text.protected and "us" not in text.split()
    ):
        kinds.append([(*word.span(), word[0].upper()) for word in words if not word[0].isupper()])
    return _choose(text, kinds, rng)
