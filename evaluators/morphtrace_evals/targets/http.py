"""One JSON POST, and what its failure means for a retry."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from importlib import import_module
from typing import TYPE_CHECKING, Any

import orjson

from morphtrace.schema import Failure
from morphtrace_evals.targets.endpoint import Endpoint
from morphtrace_evals.targets.model import CallFailed, OutOfQuota, Refused

if TYPE_CHECKING:
    import aiohttp
    from yarl import URL

MAX_REPLY_BYTES = 64 << 20
MAX_WAIT_SECONDS = 120


def load_client() -> None:
    """Import it only for a target that needs it, and before a call's latency would include that."""
    import_module("aiohttp")


class Http:
    """The connections of one run."""

    def __init__(self) -> None:
        self._session: aiohttp.ClientSession | None = None
        self._routes: dict[str, tuple[URL, str | None]] = {}

    async def post(
        self, endpoint: Endpoint, body: Any, headers: Mapping[str, str], timeout: float
    ) -> bytes:
        import aiohttp

        if self._session is None:
            # No cookies: one case's session must not colour the next one's answer.
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0), cookie_jar=aiohttp.DummyCookieJar()
            )
        url, proxy = self._route(endpoint.url)
        try:
            async with self._session.post(
                url,
                data=orjson.dumps(body),
                headers={**headers, **endpoint.headers},
                proxy=proxy,
                allow_redirects=False,  # only an address that the user named is called
                timeout=aiohttp.ClientTimeout(total=timeout),
            ) as response:
                content = await _read(response)
        except asyncio.TimeoutError:
            raise CallFailed(f"no answer in {timeout:g} s", "timeout", retry=True) from None
        except aiohttp.ClientConnectorError as error:
            raise Refused(f"cannot connect to {endpoint.shown}: {error.os_error}") from None
        except aiohttp.ClientError as error:
            cause = getattr(error, "message", None) or error
            raise CallFailed(f"{type(error).__name__}: {cause}", retry=True) from None
        if response.status >= 300:
            raise _failure(response.status, response.headers, content)
        return content

    async def close(self) -> None:
        if self._session is not None:
            await self._session.close()

    def _route(self, address: str) -> tuple["URL", str | None]:
        # aiohttp's own `trust_env` would look the proxy up on a thread for every call.
        if address not in self._routes:
            from urllib.request import getproxies, proxy_bypass

            from yarl import URL

            url = URL(address)
            direct = url.host in ("localhost", "127.0.0.1", "::1") or proxy_bypass(url.authority)
            self._routes[address] = url, None if direct else getproxies().get(url.scheme)
        return self._routes[address]


async def _read(response: "aiohttp.ClientResponse") -> bytes:
    content = bytearray()
    while not response.content.at_eof():
        content += await response.content.readany()
        if len(content) > MAX_REPLY_BYTES:
            raise CallFailed(f"the reply is over {MAX_REPLY_BYTES >> 20} MiB")
    return bytes(content)


def _failure(status: int, headers: Mapping[str, str], content: bytes) -> Exception:
    message = f"HTTP {status}: {error_text(content)}"
    if status == 402 or (status == 429 and b"insufficient_quota" in content):
        return OutOfQuota(f"insufficient_quota ({message})")
    if status in (429, 503):
        wait = retry_after(headers)
        if wait is not None and wait > MAX_WAIT_SECONDS:
            return CallFailed(f"{message} (asked to wait {wait:.0f} s)")
        return Refused(message, wait=wait, too_fast=status == 429)
    if status < 400:
        return CallFailed(f"HTTP {status}: redirects are not followed; name the final address")
    failure: Failure = "timeout" if status in (408, 504) else "other"
    return CallFailed(message, failure, retry=status in (408, 409) or status >= 500)


def error_text(content: bytes) -> str:
    with suppress(orjson.JSONDecodeError, LookupError, TypeError):
        return str(orjson.loads(content)["error"]["message"])
    return content.decode(errors="replace") or "no body"


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the seconds that the server asks for, given as milliseconds, seconds or a date."""
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None
