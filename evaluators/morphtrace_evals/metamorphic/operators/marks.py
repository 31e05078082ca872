"""What punctuation says about a part of a text."""

import re

_ENCLOSING = re.compile("[()（）“”\"`]|''")


def split_ending(sentence: str) -> tuple[str, str]:
    """Part a sentence's words from its final marks."""
    body = sentence.rstrip(".!?。！？ ")
    return body, sentence[len(body) :]


def is_balanced(part: str) -> bool:
    """Tell whether a part can move without tearing a bracket or a quotation apart."""
    if not _ENCLOSING.search(part):
        return True
    are_paired = all(part.count(left) == part.count(right) for left, right in ("()", "（）", "“”"))
    return are_paired and (part.count('"') + part.count("``") + part.count("''")) % 2 == 0
