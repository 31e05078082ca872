"""Tell a label, which must match exactly, from free text, which may be reworded."""

import re

_LONGEST_LABEL_WORDS = 7
_LONGEST_LABEL_CHARACTERS = 8
_HAN = re.compile("[一-鿿]")
_HEADING = re.compile(r"\A\w+(?: \w+)?(?:: |：)(?=\S)")  # "Topic: balance"
_ENGLISH_SENTENCE = re.compile(
    r"\b(?:i|you|your|we|our|he|she|they|it's|that|this|there|is|are|was|were|am|be|been|has|have"
    r"|will|can|cannot|could|should|would|please|sorry|thanks|sure|tomorrow|today|yesterday)\b"
    r"|\b(?-i:it|It)\b|\w['’](?:t|ll|re|ve)\b|\w[.!?]$|[a-z][.!?] "
    r"|\A(?:an?|the|about|around|roughly|within|by|on|at|after|before|next|every|only|yes|no,)\b"
    r"|\b(?:\d+|one|two|three|four|five|six|seven|eight|nine|ten) [a-z]+s\b",
    re.IGNORECASE,
)
_CHINESE_SENTENCE = re.compile(
    "[您你我他她它吗呢吧啊，！？]|[了的]。?$|.{4}。|..[已由].."
    "|可以|不能|不行|能够|已经|将[于在会]|会在"
    "|大约|大概|左右|预计"
    r"|[明今昨后]天|(?<!申)请(?![假求])"
    r"|[\d一二两三四五六七八九十] ?个?(?:天|周|月|小时|分钟|工作日|元|块)"
)


def is_free_text(answer: str) -> bool:
    """Tell whether an answer reads like something said, rather than a name from a list.

    >>> is_free_text("It ships tomorrow"), is_free_text("lost or stolen card")
    (True, False)
    """
    text = _HEADING.sub("", answer.strip())
    if han := len(_HAN.findall(text)):
        longest = max(len(_HAN.findall(part)) for part in re.split("[/>_|-]", text))
        return longest > _LONGEST_LABEL_CHARACTERS or (
            han > 2 and _CHINESE_SENTENCE.search(text) is not None
        )
    words = len(text.split())
    if words < 2:
        return not text.isascii() and len(text) > 24  # a script that has no spaces
    return words > _LONGEST_LABEL_WORDS or _ENGLISH_SENTENCE.search(text) is not None
