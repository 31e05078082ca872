"""Placeholders such as `[EMAIL_kcbhfa]`, and the made-up values that stand in for them."""

import os
import re
from collections.abc import Callable
from hashlib import blake2b
from random import Random
from string import ascii_lowercase, ascii_uppercase, digits

from morphtrace.redaction.checksums import iban_digits, luhn_digit, resident_id_digit
from morphtrace.redaction.numbers import digits_of
from morphtrace.redaction.scan import plain_form

# A user's own kind also carries its shape, as in `[BADGE_kcbhfa:AA-####]`.
PLACEHOLDER = re.compile(r"\[([A-Z][A-Z0-9_]{0,39})_([a-p]{6})(?::([Aa#字 ./_-]{1,40}))?\]")
PSEUDONYM = re.compile(r"anon-[a-p]{20}")

_PUBLIC_KEY = "morphtrace"
# Under a key that anyone knows, a tag would let a reader try every card number or password.
_GUESSABLE = frozenset({"CARD", "IBAN", "CN_ID", "SSN", "SECRET"})
_PROCESS_KEY = os.urandom(32)
# Tags have no digits, so that nothing takes one for a number.
_HEX_TO_LETTERS = str.maketrans("0123456789abcdef", "abcdefghijklmnop")
_ALPHABETS = {"A": ascii_uppercase, "a": ascii_lowercase, "#": digits, "字": "林安明华文平江宁"}


class Tagger:
    """Names values by a keyed hash, so that equal values get equal names and nothing is kept."""

    def __init__(self, key: str | None) -> None:
        self._key = blake2b(_bytes(key or _PUBLIC_KEY), digest_size=32).digest()
        self._private_key = self._key if key else _PROCESS_KEY

    def placeholder(self, kind: str, value: str, trace_id: str) -> str:
        is_built_in = kind in _MAKERS
        key = self._key if is_built_in and kind not in _GUESSABLE else self._private_key
        tag = _tag(f"{trace_id}/{_identity(kind, value)}", key, 3)
        return f"[{kind}_{tag}]" if is_built_in else f"[{kind}_{tag}:{_shape(value)}]"

    def pseudonym(self, identifier: str) -> str:
        return f"anon-{_tag(identifier, self._key, 10)}"


def kind_name(name: str) -> str:
    """Turn the name of a user's pattern or entity into one that fits in a placeholder."""
    return re.sub("[^A-Z0-9]+", "_", name.upper()).lstrip("_0123456789")[:40] or "PRIVATE"


def fill_placeholders(text: str) -> str:
    """Replace each placeholder with a made-up value of its kind, the same one every time.

    >>> fill_placeholders("Write to [EMAIL_kcbhfa].")
    'Write to kcbhfa@example.com.'
    """
    return PLACEHOLDER.sub(_make_up, text)


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _tag(text: str, key: bytes, size: int) -> str:
    return blake2b(_bytes(text), key=key, digest_size=size).hexdigest().translate(_HEX_TO_LETTERS)


def _identity(kind: str, value: str) -> str:
    """Return what two spellings of one value have in common."""
    if kind in ("PHONE", "PHONE_CN"):
        return digits_of(plain_form(value))[-10:]
    if kind in ("PHONE_INTL", "CARD", "CN_ID", "SSN", "IBAN"):
        return "".join(filter(str.isalnum, plain_form(value))).lower()
    return plain_form(value).lower() if kind in ("EMAIL", "IPV4", "IPV6") else value


def _shape(value: str) -> str:
    return "".join(map(_character_shape, value[:40]))


def _character_shape(char: str) -> str:
    if char.isdigit():
        return "#"
    if char.isalpha():
        return "A" if char.isupper() else "a" if char.islower() else "字"
    return char if char in "./_-" else " "


def _make_up(placeholder: re.Match[str]) -> str:
    kind, tag, shape = placeholder.groups()
    rng = Random(tag)
    if shape:
        return _in_shape(shape, rng)
    return _MAKERS[kind](tag, rng) if kind in _MAKERS else placeholder[0]


def _in_shape(shape: str, rng: Random) -> str:
    return "".join(rng.choice(_ALPHABETS.get(char, char)) for char in shape)


def _card(tag: str, rng: Random) -> str:
    body = _in_shape("400000#########", rng)
    return body + luhn_digit(body)


def _iban(tag: str, rng: Random) -> str:
    account = _in_shape("TEST##############", rng)
    return f"GB{iban_digits('GB', account)}{account}"


def _resident_id(tag: str, rng: Random) -> str:
    # No county has the code 110100.
    body = _in_shape(f"110100198#0{rng.randint(1, 9)}1####", rng)
    return body + resident_id_digit(body)


# Where a range is set aside for examples, the value comes from it.
_MAKERS: dict[str, Callable[[str, Random], str]] = {
    "EMAIL": lambda tag, rng: f"{tag}@example.com",
    "PHONE": lambda tag, rng: _in_shape(f"{rng.randint(201, 989)}-555-01##", rng),
    "PHONE_CN": lambda tag, rng: _in_shape("1380013####", rng),
    "PHONE_INTL": lambda tag, rng: _in_shape("+44 7700 900###", rng),
    "CARD": _card,
    "IBAN": _iban,
    "CN_ID": _resident_id,
    "SSN": lambda tag, rng: _in_shape("666-##-####", rng),
    "IPV4": lambda tag, rng: f"203.0.113.{rng.randint(1, 254)}",
    "IPV6": lambda tag, rng: _in_shape("2001:db8::####:####", rng),
    "SECRET": lambda tag, rng: _in_shape("sk-" + "aA#a" * 8, rng),
}
