"""An address that the user named, with the headers that go to it."""

import os
import re
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from morphtrace.errors import MorphtraceError
from morphtrace_evals.targets.secrets import hide_by_name, secrets_among

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


@dataclass(frozen=True, slots=True)
class Endpoint:
    shown: str  # the address without its secrets
    url: str = field(repr=False)
    headers: Mapping[str, str] = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)


def endpoint(
    origin: str, address: str, *, path: str = "", key: str | None, headers: Mapping[str, str]
) -> Endpoint:
    """Check `address`, which `origin` gave, and add `path` to it."""
    try:
        parts = urlsplit(address.strip())
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise MorphtraceError(f"{origin} is not an address. Write it as http://HOST:PORT/PATH.")
    query = dict(parse_qsl(parts.query))
    sent = {"content-type": "application/json"}
    secrets = secrets_among(query)
    if parts.username is not None:
        password = unquote(parts.password or "")
        sent["authorization"] = "Basic " + _base64(f"{unquote(parts.username)}:{password}")
        secrets.append(password)
    elif key:
        sent["authorization"] = f"Bearer {key.strip()}"
    for name, value in headers.items():
        sent[name.lower()] = _VARIABLE.sub(lambda found: variable(found[1]), value)
    for name, value in sent.items():
        if not _HEADER_NAME.fullmatch(name) or not value.isprintable():
            raise MorphtraceError(
                f"the header {name!r} for {origin} holds a line break or another character "
                "that cannot be sent. Check the header, or the key's variable."
            )
    secrets += [value.rpartition(" ")[2] for value in secrets_among(sent)]
    parts = parts._replace(netloc=parts.netloc.rpartition("@")[2], fragment="")
    if path:
        parts = parts._replace(path=parts.path.rstrip("/").removesuffix(path) + path)
    shown = parts._replace(query=urlencode(hide_by_name(query), safe="[]"))
    return Endpoint(shown.geturl(), parts.geturl(), sent, tuple(secrets))


def openai_endpoint(
    path: str,
    base_url: str | None = None,
    api_key_env: str | None = None,
    headers: Mapping[str, str] | None = None,
) -> Endpoint:
    """Return `path` on an OpenAI-compatible server; by default, the one in the environment."""
    configured = os.environ.get("OPENAI_BASE_URL")
    usual = configured or "https://api.openai.com/v1"
    # The key belongs to one server, and must not reach another by default.
    is_usual = base_url is None or base_url.rstrip("/") == usual.rstrip("/")
    key = os.environ.get("OPENAI_API_KEY") if is_usual else None
    if api_key_env:
        key = variable(api_key_env)
    if not (base_url or configured or key):
        raise MorphtraceError(
            "no model server is named. Set OPENAI_BASE_URL to your server, or OPENAI_API_KEY "
            "to use OpenAI's."
        )
    origin = "base_url" if base_url else "OPENAI_BASE_URL"
    return endpoint(origin, base_url or usual, path=path, key=key, headers=headers or {})


def variable(name: str) -> str:
    if value := os.environ.get(name, "").strip():
        return value
    # A key pasted in place of its variable's name must not be printed.
    shown = name if name.isupper() else "that the settings name"
    raise MorphtraceError(f"the environment variable {shown} is not set. Set it for this command.")


def _base64(text: str) -> str:
    return b64encode(text.encode()).decode()
