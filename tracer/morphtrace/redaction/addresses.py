"""Email addresses, passwords in URLs, and IPv6 addresses: all found from one telltale sign."""

import re
from collections.abc import Iterator
from ipaddress import IPv6Address
from string import ascii_letters, digits, hexdigits

from morphtrace.redaction.findings import Finding

# Latin, Greek and Cyrillic letters may be in an address. Chinese ones are the sentence around it.
_LETTER = "A-Za-z0-9À-ÖØ-öø-ԯ"
_NAME_BACKWARDS = re.compile(rf"(?:[{_LETTER}._%+-]|'(?=[A-Za-z])){{1,128}}")
_DOMAIN = re.compile(rf"(?:[{_LETTER}-]{{1,63}}\.){{1,8}}([A-Za-z]{{2,24}})")
_FILE_TYPES = frozenset({"png", "jpg", "jpeg", "gif", "svg", "webp"})  # as in logo@2x.png
_URL_PASSWORD = re.compile(r"://[^\s/:@\"]{0,64}:([^\s/\"\\]{1,128})$")
_COLONS = re.compile(r":(?::|[0-9a-fA-F]{1,4}:[0-9a-fA-F]{1,4}:)")
_IPV6_TAIL = re.compile(r"[0-9a-fA-F:]{0,45}(?:\.\d{1,3}){0,3}")
_WORD = frozenset(ascii_letters + digits + "_")


def find_emails(text: str, sign: str) -> Iterator[Finding]:
    """Search around each `sign`: an at sign, plain or URL-encoded."""
    at = text.find(sign)
    while at >= 0:
        window = max(0, at - 200)
        if password := _URL_PASSWORD.search(text, window, at):
            if not password[1].startswith("[SECRET_"):
                yield Finding(*password.span(1), "SECRET")
        elif (domain := _DOMAIN.match(text, at + len(sign))) and domain[1] not in _FILE_TYPES:
            name = _NAME_BACKWARDS.match(text[window:at][::-1])
            if name and (length := len(name[0].rstrip(".-"))):
                yield Finding(at - length, domain.end(), "EMAIL")
        at = text.find(sign, at + 1)


def find_ipv6(text: str) -> Iterator[Finding]:
    position = 0
    while colons := _COLONS.search(text, position):
        head = text[max(position, colons.start() - 40) : colons.start()]
        start = colons.start() - len(head) + len(head.rstrip(hexdigits + ":"))
        tail = _IPV6_TAIL.match(text, colons.start())
        position = tail.end() if tail else colons.end()
        if text[start - 1 : start] in _WORD:  # "ip:2001:db8::1" starts after the first colon
            start = text.index(":", start) + 1
        value = text[start:position]
        value = value if value.endswith("::") else value.rstrip(":")
        end = start + len(value)
        if text[end : end + 1] not in _WORD and _is_ipv6(value):
            yield Finding(start, end, "IPV6")


def _is_ipv6(value: str) -> bool:
    # Short ones are code, such as `items[1::2]` or `Face::add`, or the loopback address.
    if len(value) < 7 or not any(map(str.isdigit, value)):
        return False
    try:
        IPv6Address(value)
    except ValueError:
        return False
    return True
