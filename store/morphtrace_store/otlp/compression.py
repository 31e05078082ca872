"""Decompression that stops at the size limit."""

import gzip
import io
import zlib

from morphtrace_store.otlp.errors import MAX_BYTES, BadPayload, TooLarge, UnsupportedFormat

GZIP_FAULTS = (gzip.BadGzipFile, EOFError, zlib.error)


def inflate(body: bytes, content_encoding: str) -> bytes:
    if content_encoding in ("", "identity", "none"):
        return body
    try:
        if content_encoding == "gzip":
            plain = gzip.GzipFile(fileobj=io.BytesIO(body)).read(MAX_BYTES + 1)
        elif content_encoding == "deflate":
            plain = _inflate_zlib(body)
        else:
            raise UnsupportedFormat("Content-Encoding must be gzip, deflate or absent")
    except GZIP_FAULTS:
        raise BadPayload(f"the body is not whole {content_encoding} data") from None
    if len(plain) > MAX_BYTES:
        raise TooLarge
    return plain


def _inflate_zlib(body: bytes) -> bytes:
    stream = zlib.decompressobj()
    plain = stream.decompress(body, MAX_BYTES + 1)
    if not stream.eof and len(plain) <= MAX_BYTES:
        raise EOFError
    return plain
