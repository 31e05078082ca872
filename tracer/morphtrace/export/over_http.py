"""OTLP over HTTP."""

import gzip
from typing import Any
from urllib.parse import unquote
from urllib.request import getproxies, proxy_bypass

import urllib3

from morphtrace.config import Endpoint
from morphtrace.export.transport import RefusedError, TryLaterError

_RETRYABLE = (429, 502, 503, 504)
_REPLY_BYTES = 1 << 16
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_REMEDIES = {401: "check the token", 403: "check the token", 404: "check the endpoint"}


def _pools(endpoint: Endpoint) -> urllib3.PoolManager:
    url = urllib3.util.parse_url(endpoint.url)
    tls: dict[str, Any] = {
        "ca_certs": endpoint.certificate,
        "cert_file": endpoint.client_certificate,
        "key_file": endpoint.client_key,
    }
    proxy = getproxies().get(url.scheme or "")
    if not proxy or url.host in _LOOPBACK or proxy_bypass(url.netloc or ""):
        return urllib3.PoolManager(**tls)
    login = urllib3.util.parse_url(proxy).auth
    headers = urllib3.make_headers(proxy_basic_auth=login and unquote(login))
    return urllib3.ProxyManager(proxy, proxy_headers=headers, **tls)


def _retry_after(header: str | None) -> float:
    try:
        return urllib3.Retry().parse_retry_after(header) if header else 0
    except urllib3.exceptions.InvalidHeader:
        return 0


class HttpTransport:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._pools = _pools(endpoint)
        self._headers = {"content-type": "application/x-protobuf", **endpoint.headers}
        if endpoint.gzip:
            self._headers["content-encoding"] = "gzip"

    def __call__(self, body: bytes) -> bytes:
        try:
            response = self._pools.urlopen(
                "POST",
                self._endpoint.url,
                body=gzip.compress(body, 1) if self._endpoint.gzip else body,
                headers=self._headers,
                timeout=self._endpoint.timeout_seconds,
                retries=False,
                redirect=False,
                preload_content=False,
            )
            reply = response.read(_REPLY_BYTES)
            if not response.closed:
                response.close()
            response.release_conn()
        except (urllib3.exceptions.HTTPError, OSError) as error:
            raise TryLaterError(type(error).__name__) from None
        status = response.status
        if status in _RETRYABLE:
            raise TryLaterError(f"HTTP {status}", _retry_after(response.headers.get("retry-after")))
        if status >= 300:
            remedy = _REMEDIES.get(status, "see its log")
            raise RefusedError(f"the receiver answered HTTP {status}; {remedy}")
        return reply
