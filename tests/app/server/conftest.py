import pytest

from morphtrace_store.queries.traces import TraceSpans
from morphtrace_store.remote import RemoteStore
from tests.support.server import serving


@pytest.fixture(scope="session")
def open_server(tmp_path_factory):
    """One server with default settings, for every test that leaves it running."""
    with serving(tmp_path_factory.mktemp("open") / "home") as server:
        yield server


@pytest.fixture
def stored(open_server):
    """The stored spans of a trace, whose id may be bytes or hex."""
    store = RemoteStore(open_server.url, None)
    return lambda trace: store.ask(TraceSpans(trace if isinstance(trace, str) else trace.hex()))
