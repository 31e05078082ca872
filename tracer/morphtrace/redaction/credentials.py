"""API keys, tokens and passwords: known by their issuer's prefix, or by the name they are given."""

import re
from collections.abc import Iterator
from functools import lru_cache

from morphtrace.redaction.findings import Finding

SHORTEST_KEY = 19

_PREFIX = re.compile(
    r"(?<![A-Za-z0-9])(?:sk[-_]|[rp]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|hf_|gsk_"
    r"|xai-|pplx-|r8_|npm_|pypi-|nvapi-|lsv2_|pcsk_|tvly-|shp(?:at|ss)_|dop_v1_|xox[a-z]-|xapp-"
    r"|A[KS]IA(?=[A-Z0-9]{16})|LTAI|AKID|AIza|GOCSPX-|eyJ|(?<=ya29\.)|(?<=\bSG\.))"
)
_KEY = re.compile(r"[\w-]+(?:\.[\w-]{10,}){0,4}", re.ASCII)
_RANDOM_LOOKING = re.compile(r"[0-9]|[a-z][A-Z]|[A-Za-z]{16}")
_ASSIGNED = r"""[\\"']{0,8}\s{0,2}(?:[:=]|\sis:?\s|是|为)[\s:]{0,4}[\\"'`]{0,8}"""
_TOKEN = r"([\w+/~.-]{6,}[\w+/~-]=*)"
_NAMED = re.compile(
    rf"(?:key|token|secret|密钥){_ASSIGNED}{_TOKEN}|bearer {_TOKEN}"
    rf"""|(?:passw(?:or)?d|密码)(?:{_ASSIGNED}|(?<=码) ?)([!#-&(-+\--Z^-z|~]{{4,}})""",
    re.ASCII | re.IGNORECASE,
)
# "key" and "token" are everyday words too: "the key is A4-size", "key: order-2024".
_QUALIFIED = re.compile(
    r"(?:api|access|secret|private|auth|session|refresh|client|app|account|subscription|license)"
    r"[ _-]?$",
    re.IGNORECASE,
)
_QUOTED = re.compile(
    r"""([A-Za-z密码钥]{2,13})\\{0,8}["']\s{0,2}:\s{0,2}\\{0,8}(["'])((?:(?!\2)[^\\\n]){4,200})"""
)
_JSON_KEY = re.compile(r'([A-Za-z密码钥]{2,13})\\{0,8}"\s{0,8}:\s{0,80}["\\\[0-9]')
_PRIVATE_KEY = re.compile(
    r"KEY(?: BLOCK)?-----\s*(?:[A-Za-z-]{1,20}: [^\n]{0,80}\n\s{0,8}){0,3}"
    r"((?:[A-Za-z0-9+/=]{16,}\s+)*[A-Za-z0-9+/=]+)"
)
_BASIC = re.compile(r"(?<=Basic )[A-Za-z0-9+/]+=*")
_SECRET_FIELD = re.compile(
    r"(?:passw(?:or)?d|secret|api[_.-]?key|(?:secret|private|access)[_.-]?key|authorization|cookie"
    r"|(?:access|refresh|auth|api|session|bearer)[_.-]?token|密码|密钥)$",
    re.IGNORECASE,
)


@lru_cache(maxsize=1024)
def _ends_as_secret(ending: str) -> bool:
    return _SECRET_FIELD.search(ending) is not None


def is_secret_field(name: str) -> bool:
    """Tell whether a field with this name holds a secret, whatever its value looks like."""
    return _ends_as_secret(name[-24:])


def ends_secret_key(document: str, at: int) -> bool:
    """Tell whether the keyword at `at` ends the name of a JSON field that holds a secret."""
    key = _JSON_KEY.match(document, at)
    return key is not None and is_secret_field(document[max(0, at - 16) : key.end(1)])


def find_issued_keys(text: str, start: int, end: int) -> Iterator[Finding]:
    """Search one long word, `text[start:end]`."""
    if (basic := _BASIC.match(text, start)) and _looks_random(basic[0]):
        yield Finding(start, basic.end(), "SECRET")
    while prefix := _PREFIX.search(text, start, end):
        key = _KEY.match(text, prefix.start())
        if key is None:
            return
        if len(key[0]) >= SHORTEST_KEY and _RANDOM_LOOKING.search(text, prefix.end(), key.end()):
            yield Finding(*key.span(), "SECRET")
        start = key.end()
        if start >= end:
            return


def find_named_secret(text: str, at: int) -> tuple[Finding | None, int]:
    """Read the value given to the keyword at `at`. Also return how far the text was read."""
    if block := _PRIVATE_KEY.match(text, at):
        is_body = "BEGIN" in text[max(0, at - 30) : at]
        return (Finding(*block.span(1), "SECRET"), block.end()) if is_body else (None, at + 1)
    quoted = _QUOTED.match(text, at)
    if quoted and is_secret_field(text[max(0, at - 16) : quoted.end(1)]):
        is_done = quoted[3].startswith("[SECRET_")
        return (None if is_done else Finding(*quoted.span(3), "SECRET")), quoted.end()
    named = _NAMED.match(text, at)
    if named is None:
        return None, at + 1
    assigned, bearer, password = named.groups()
    start = named.start(named.lastindex or 0)
    link = text[at:start]
    if password:
        password = password.rstrip(".;)")
        # "My password is wrong" and "Forgot password: click here" give nothing away.
        is_secret = len(password) >= 4 and (
            not password.rstrip("!?").replace("-", "").isalpha() or link[-1] in "=\"'`"
        )
    elif bearer:
        is_secret = _looks_random(bearer)
    elif link[:3].lower() in ("key", "tok") and not _QUALIFIED.search(text, max(0, at - 14), at):
        is_secret = re.search("[A-Za-z0-9]{16}", assigned) is not None and _looks_random(assigned)
    else:
        is_secret = _looks_random(assigned) or link[-1] in "\"'`"
    end = start + len(password or bearer or assigned)
    return (Finding(start, end, "SECRET") if is_secret else None), end


def _looks_random(value: str) -> bool:
    return _RANDOM_LOOKING.search(value) is not None
