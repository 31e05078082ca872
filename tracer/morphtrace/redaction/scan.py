"""Search a text for the built-in kinds of personal data.

Running a regular expression for each kind over every character would cost more than the rest of
tracing. So the text is first reduced to outlines, a byte for each character, in which plain
substring searches find the few places that deserve a closer look. StringZilla does both steps
several times faster than the methods of `bytes`, and keeps the interpreter lock meanwhile.
"""

import re
from string import ascii_letters, ascii_lowercase, ascii_uppercase, digits

from stringzilla import count, find, translate

from morphtrace.redaction import addresses, credentials, labels, numbers
from morphtrace.redaction.findings import Finding

_SEPARATORS = " .()-"
# Lower-case letters, with every digit a zero and every separator a space.
_OUTLINE = bytes.maketrans(
    (ascii_uppercase + digits + _SEPARATORS).encode(),
    (ascii_lowercase + "0" * len(digits) + " " * len(_SEPARATORS)).encode(),
)
_SUSPECT = "SUSPECT"
_DIGIT_RUN = re.compile(rb"0[0 ]{5,}0")
_KEYWORDS = (b"key", b"token", b"secret", b"passw", b"bearer ", b"cookie", b"authorization")
_WHOLE_KEYWORDS = (b"key", b"token")  # not "keyboard" or "tokens"


def _marking(characters: str) -> bytes:
    """A table that turns these characters into `x`, and all others into spaces."""
    return bytes(ord("x" if chr(byte) in characters else " ") for byte in range(256))


_NUMERALS = _marking(digits + _SEPARATORS)
_SHORTEST_DIGIT_RUN = b"x" * 7
_WORDS = _marking(ascii_letters + digits + "_-+/")
_END_OF_LONG_WORD = b"x" * credentials.SHORTEST_KEY + b" "

_FULL_WIDTH = dict(zip("０１２３４５６７８９＠＋－．（）：Ｘ", "0123456789@+-.():X", strict=True))
_TYPOGRAPHIC = dict.fromkeys("\u00a0\u202f\u3000", " ") | dict.fromkeys("\u2010\u2011\u2013", "-")
_LOOKALIKES = tuple((_FULL_WIDTH | _TYPOGRAPHIC).items())
_ESCAPE = re.compile(r"\\(?:[nrtbf]|u[0-9a-fA-F]{4}|x[0-9a-f]{2})")
# A Chinese character or a space in a URL, whose last digits would run into a number after it.
_URL_ESCAPE = re.compile(r"%(?:[Ee]\w(?:%[89ABab]\w){2}|20)")


def plain_form(text: str) -> str:
    """Return text of the same length, with ASCII for look-alikes and no escape sequences."""
    if not text.isascii():
        for lookalike, plain in _LOOKALIKES:
            if lookalike in text:
                text = text.replace(lookalike, plain)
    if "\\" in text:
        text = _ESCAPE.sub(lambda escape: "\n" * len(escape[0]), text)
    if "%" in text:
        text = _URL_ESCAPE.sub(lambda escape: "%" * len(escape[0]), text)
    return text


def scan(text: str, in_json: bool = False) -> list[Finding]:
    """Return what is found, in no order and perhaps overlapping, in time linear in the length.

    `in_json` adds the places where a field's name may give a value away, whatever its form.
    """
    text = plain_form(text)
    narrow = f"{text} ".encode("ascii", "replace")
    outline = translate(narrow, _OUTLINE)
    found: list[Finding] = []
    if "@" in text:
        found += addresses.find_emails(text, "@")
    if "%" in text and find(narrow, b"%40") >= 0:
        found += addresses.find_emails(text, "%40")
    if ":" in text and count(narrow, b":") > count(narrow, b'":'):  # not just JSON's own
        found += addresses.find_ipv6(text)

    numerals, end, listed = translate(narrow, _NUMERALS), 0, []
    while (at := find(numerals, _SHORTEST_DIGIT_RUN, end)) >= 0 and (
        run := _DIGIT_RUN.search(outline, at)
    ):
        start, end = run.span()
        found += numbers.find_numbers(text, start, end)
        if in_json and labels.starts_list_item(text, start):
            listed.append(Finding(start, end, _SUSPECT))
    if listed and labels.has_personal_list(text):
        found += listed

    words, end = translate(narrow, _WORDS), 0
    while (at := find(words, _END_OF_LONG_WORD, end)) >= 0:
        end = at + credentials.SHORTEST_KEY
        found += credentials.find_issued_keys(text, words.rfind(b" ", 0, at) + 1, end)

    read_to = 0
    for at in _keyword_positions(text, outline):
        if in_json and credentials.ends_secret_key(text, at):
            found.append(Finding(at, at + 1, _SUSPECT))
        if at >= read_to:
            secret, read_to = credentials.find_named_secret(text, at)
            if secret:
                found.append(secret)
    return found


def _keyword_positions(text: str, outline: bytes) -> list[int]:
    positions = []
    for keyword in _KEYWORDS:
        at = find(outline, keyword)
        while at >= 0:
            end = at + len(keyword)
            if keyword not in _WHOLE_KEYWORDS or not outline[end : end + 1].isalpha():
                positions.append(at)
            at = find(outline, keyword, end)
    if "密" in text:
        positions += [hit.start() for hit in re.finditer("密[码钥]", text)]
    positions.sort()
    return positions
