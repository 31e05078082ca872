"""Every form of the store, for tests that must hold on all of them."""

import os
import subprocess
import sys
import uuid
from contextlib import contextmanager
from urllib.parse import urlsplit

import orjson
import pytest

from morphtrace_store.connect import open_store
from morphtrace_store.settings import StoreSettings
from morphtrace_store.tables import TRACE_TABLES
from tests.support import clickhouse_http
from tests.support.server import serving

# A real server or cluster, as for --store. The tests make a database of their own there.
REAL_SERVER = os.environ.get("MORPHTRACE_TEST_CLICKHOUSE")
FORMS = ["embedded", "served", "http", "two_shards", *(["real"] if REAL_SERVER else [])]


@contextmanager
def clickhouse_url(folder):
    """Yield the address of a ClickHouse over HTTP. Add `?cluster=two` for two shards."""
    command = [sys.executable, clickhouse_http.__file__, str(folder)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield f"clickhouse://127.0.0.1:{int(process.stdout.readline())}/traces"
        finally:
            process.kill()


@contextmanager
def store_settings(form, folder):
    """Yield settings that reach an empty store of this form."""
    if form == "embedded":
        yield StoreSettings()
    elif form == "served":
        with serving(folder / "home", "--no-grpc") as server:
            yield StoreSettings(endpoint=server.url)
    elif form == "real":
        name = f"morphtrace_test_{uuid.uuid4().hex}"
        settings = StoreSettings(url=urlsplit(REAL_SERVER)._replace(path=f"/{name}").geturl())
        yield settings
        with open_store(settings) as store:
            cluster = store.database.cluster
            everywhere = f"ON CLUSTER `{cluster}`" if cluster else ""
            store.database.execute(f"DROP DATABASE {name} {everywhere} SYNC")
    else:
        with clickhouse_url(folder) as url:
            yield StoreSettings(url=url + ("?cluster=two" if form == "two_shards" else ""))


@pytest.fixture(scope="session", params=FORMS)
def any_settings(request, tmp_path_factory):
    with store_settings(request.param, tmp_path_factory.mktemp(request.param)) as settings:
        yield settings


@pytest.fixture
def store(any_settings):
    """An empty store, in each form. Import `any_settings` along with it."""
    with open_store(any_settings) as opened:
        yield opened
        if any_settings.url:
            for table in TRACE_TABLES:
                opened.database.erase(table, "DROP PARTITION ALL", {})
        elif any_settings.endpoint:
            opened.delete(trace_ids=list({row["trace_id"] for row in stored_rows(opened)}))


def stored_rows(store):
    lines, after = store.dump(None)
    while lines:
        yield from map(orjson.loads, lines.splitlines())
        lines, after = store.dump(after)
