import pytest

from morphtrace_evals.online.analysis import analyse
from morphtrace_evals.online.settings import AbSettings
from morphtrace_store.connect import open_store
from morphtrace_store.settings import StoreSettings


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """One store for a module, so each test names its own experiment."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MORPHTRACE_HOME", str(tmp_path_factory.mktemp("home")))
        with open_store(StoreSettings()) as opened:
            patch.undo()
            yield opened


@pytest.fixture
def ab(store):
    """Write spans, then analyse: `ab("name", spans, settings={...}, control="b")`."""

    def run(experiment, spans=(), *, settings=None, **options):
        if spans:
            store.write(spans)
        return analyse(store, experiment, AbSettings(**settings or {}), **options)

    return run
