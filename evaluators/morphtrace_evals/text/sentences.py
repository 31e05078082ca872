"""Split text into sentences without losing a character."""

import re

from morphtrace_evals.text.words import word_set

_END = re.compile(r"""(?:[。！？]+[”’」』）]*|[.!?]+["'”’)]*|\n)\s*""")
_LAST_WORD = re.compile(r"[A-Za-z.]*$")
_ABBREVIATIONS = word_set("""
    mr mrs ms dr prof st mt jr sr vs etc inc ltd co corp approx dept fig gen rev sen gov lt col
    jan feb aug sept oct nov dec""")


def split_sentences(text: str) -> list[str]:
    """Return the sentences, each with the space that follows it.

    >>> split_sentences("Dr. Li paid 3.50. 运费谁出？")
    ['Dr. Li paid 3.50. ', '运费谁出？']
    """
    sentences = []
    start = 0
    for end in _END.finditer(text):
        if end.end() < len(text) and _ends_sentence(text, end):
            sentences.append(text[start : end.end()])
            start = end.end()
    return [*sentences, text[start:]] if text else []


def _ends_sentence(text: str, end: re.Match[str]) -> bool:
    mark = end[0]
    if mark[0] in "。！？" or "\n" in mark:
        return True
    if not mark[-1].isspace():
        return mark[0] != "." and not text[end.end()].isascii()
    if mark[0] != ".":
        return True
    before = _LAST_WORD.search(text[max(0, end.start() - 12) : end.start()])
    word = before[0] if before else ""
    is_initial = len(word) == 1 and word.isupper()
    has_inner_stop = "." in word and len(word.rpartition(".")[2]) == 1
    return not (is_initial or has_inner_stop or word.lower() in _ABBREVIATIONS)
