"""Find the words that negate."""

import re

_ENGLISH = (
    r"(?<![A-Za-z])(?i:not(?! only)|no(?!\. ?\d)|never|none|nothing|nobody|nowhere|neither|nor"
    r"|cannot|without|unable|[a-z]{2,6}n['’]t"
    r"|(?:do|does|did|is|are|was|were|has|have|had|ca|wo|could|would|should)nt)(?![A-Za-z])"
)
# The look-arounds leave out set words (不过, 非常, 未来, 特别) and questions such as 能不能.
_CHINESE = (
    r"(?<!对)(?<!差)不(?!过|仅|但|管|论|错|少|久|断|然|好意思|客气)"
    r"|[没沒](?!关系|问题)"
    r"|(?<![特分区类级性个识告差辨派])[别別](?![的人墅处])"
    r"|未(?!来)|[无無](?!论|线|锡|数)|(?<![除南是])非(?!常|洲)|勿|甭"
)
_NOT_A_QUESTION = r"(?!(?<=(.))[不没]\1)"
NEGATION = re.compile(f"{_ENGLISH}|{_NOT_A_QUESTION}(?:{_CHINESE})")


def negations_in(text: str) -> list[str]:
    """Return the negating words, in order and in lower case.

    >>> negations_in("It wasn't refunded. 能不能退？非常急，还没到")
    ["wasn't", '没']
    """
    return [found[0].lower() for found in NEGATION.finditer(text)]
