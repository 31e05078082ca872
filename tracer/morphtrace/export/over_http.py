"""OTLP over HTTP, on one connection that is kept open."""

import gzip
import re
import ssl
import time
from base64 import b64encode
from email.utils import mktime_tz, parsedate_tz
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

from morphtrace.config import LOOPBACK, Endpoint
from morphtrace.export.transport import RefusedError, TryLaterError

_RETRYABLE = (429, 502, 503, 504)
_REPLY_BYTES = 1 << 16
_REMEDIES = {401: "check the token", 403: "check the token", 404: "check the endpoint"}

_PLAIN_SUCCESS = re.compile(
    rb"HTTP/1\.1 200[^\r\n]*\r\n(?:(?:content-length: *(\d{1,9})|connection: *keep-alive"
    rb"|(?!content-length|connection|transfer-encoding)[^\r\n]+)\r\n)*\r\n",
    re.IGNORECASE,
)


class _Response(HTTPResponse):
    """Spares the usual answer the email package's header parser, a third of a request's cost."""

    def begin(self) -> None:
        head = _PLAIN_SUCCESS.match(self.fp.peek())
        if not (head and head[1]):
            super().begin()
            return
        self.fp.read(head.end())
        self.status, self.length = 200, int(head[1])
        self.chunked = self.will_close = False


def _proxy_for(url: SplitResult) -> SplitResult | None:
    proxy = getproxies().get(url.scheme)
    if not proxy or url.hostname in LOOPBACK or proxy_bypass(url.netloc):
        return None
    return urlsplit(proxy if "://" in proxy else f"http://{proxy}")


def _login(header: str, url: SplitResult) -> dict[str, str]:
    if not url.username:
        return {}
    login = unquote(f"{url.username}:{url.password or ''}")
    return {header: f"Basic {b64encode(login.encode()).decode()}"}


def _host(url: SplitResult) -> str:
    return url.netloc.rpartition("@")[2]


def _retry_after(header: str) -> float:
    if header.isdecimal():
        return int(header)
    date = parsedate_tz(header)
    return max(0, mktime_tz(date) - time.time()) if date else 0


class HttpTransport:
    def __init__(self, endpoint: Endpoint) -> None:
        url = urlsplit(endpoint.url)
        self._gzip = endpoint.gzip
        self._target = url._replace(scheme="", netloc="").geturl() or "/"
        self._headers = {
            "content-type": "application/x-protobuf",
            "user-agent": "morphtrace",
            **({"content-encoding": "gzip"} if endpoint.gzip else {}),
            **_login("authorization", url),
            **endpoint.headers,
        }
        proxy = _proxy_for(url)
        peer, timeout = _host(proxy or url), endpoint.timeout_seconds
        self._connection: HTTPConnection
        if url.scheme == "https":
            tls = ssl.create_default_context(cafile=endpoint.certificate)
            if endpoint.client_certificate:
                tls.load_cert_chain(endpoint.client_certificate, endpoint.client_key)
            self._connection = HTTPSConnection(peer, timeout=timeout, context=tls)
            if proxy:
                self._connection.set_tunnel(_host(url), None, _login("proxy-authorization", proxy))
        else:
            self._connection = HTTPConnection(peer, timeout=timeout)
            if proxy:
                self._target = url._replace(netloc=_host(url)).geturl()
                self._headers |= _login("proxy-authorization", proxy)
        self._connection.response_class = _Response

    def __call__(self, body: bytes) -> bytes:
        try:
            response = self._post(gzip.compress(body, 1) if self._gzip else body)
            reply = response.read(_REPLY_BYTES)
        except (HTTPException, OSError) as error:
            self._connection.close()
            raise TryLaterError(type(error).__name__) from None
        if not response.isclosed():
            self._connection.close()
        status = response.status
        if status in _RETRYABLE:
            after = _retry_after(response.getheader("retry-after", ""))
            raise TryLaterError(f"HTTP {status}", after)
        if status >= 300:
            remedy = _REMEDIES.get(status, "see its log")
            raise RefusedError(f"the receiver answered HTTP {status}; {remedy}")
        return reply

    def _post(self, body: bytes) -> HTTPResponse:
        reused = self._connection.sock is not None
        try:
            self._connection.request("POST", self._target, body, self._headers)
            return self._connection.getresponse()
        except ConnectionError:
            if not reused:
                raise
        self._connection.close()  # the receiver had closed it while it lay idle
        return self._post(body)

    def __del__(self) -> None:
        if connection := getattr(self, "_connection", None):
            connection.close()
