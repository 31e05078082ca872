"""Sending spans now, on the caller's thread."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from morphtrace.config import Config, read_config
from morphtrace.diagnostics import drop, dropped, fault
from morphtrace.export.folder import Folder
from morphtrace.export.limits import prepare_group
from morphtrace.export.parcels import Parcel, each, pack
from morphtrace.export.transport import Transport, TryLaterError, deliver, open_transport
from morphtrace.home import SPOOL
from morphtrace.records import SpanData
from morphtrace.redaction import Redactor

_GROUP_SPANS = 64
_PAUSES_SECONDS = (0.1, 0.3, 1.0)
_LONGEST_PAUSE_SECONDS = 5


def send_spans(
    spans: Iterable[SpanData],
    *,
    endpoint: str | None = None,
    token: str | None = None,
    redactor: Redactor | None = None,
) -> bool:
    """Redact copies of the spans and send them where `init` would. False if any was lost."""
    lost = dropped()
    try:
        config = read_config(endpoint=endpoint, token=token)
        if not config.exports:
            return True
        parcels = pack(_prepared_copies(spans, config, redactor), config.batch_spans)
        if config.endpoint:
            _send_all(open_transport(config.endpoint), parcels, config.endpoint.timeout_seconds)
        else:
            spool = Folder(config.home, SPOOL, config.disk_bytes)
            for parcel in parcels:
                spool.write(parcel)
    except Exception as error:
        fault(error)
        return False
    return dropped() == lost


def _prepared_copies(
    spans: Iterable[SpanData], config: Config, redactor: Redactor | None
) -> Iterator[SpanData]:
    copies = each(partial(_copy, config=config), spans)
    while group := list(islice(copies, _GROUP_SPANS)):
        yield from prepare_group(group, config, redactor)


def _copy(span: SpanData, config: Config) -> SpanData:
    events = [replace(event, attributes=dict(event.attributes)) for event in span.events]
    resource = span.resource or config.resource
    return replace(span, attributes=dict(span.attributes), events=events, resource=resource)


def _send_all(transport: Transport, parcels: Iterable[Parcel], patience_seconds: float) -> None:
    remaining = iter(parcels)
    for parcel in remaining:
        try:
            _send(transport, parcel, time.monotonic() + patience_seconds)
        except TryLaterError as failure:
            unsent = parcel.spans + sum(rest.spans for rest in remaining)
            drop(unsent, f"the receiver could not be reached ({failure})")


def _send(transport: Transport, parcel: Parcel, deadline: float) -> None:
    for pause in _PAUSES_SECONDS:
        try:
            deliver(transport, parcel)
            return
        except TryLaterError as failure:
            if time.monotonic() > deadline:
                raise
            time.sleep(min(max(pause, failure.after_seconds), _LONGEST_PAUSE_SECONDS))
    deliver(transport, parcel)
