"""A disk that refuses a write, which the embedded engine does not report, costs no stored span."""

import errno
import os
import resource
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from morphtrace import schema
from morphtrace.errors import UnavailableError
from morphtrace.home import home
from morphtrace_store import checkpoint, engine
from morphtrace_store.connect import open_store
from morphtrace_store.settings import StoreSettings
from tests.support.spans import span
from tests.support.stores import stored_rows

# It returns as a background merge does: with no one looking at what it wrote.
MERGE = "OPTIMIZE TABLE spans FINAL"


@contextmanager
def small_files_only():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def bulky(number, **attributes):
    return span(number, attributes={"text": secrets.token_hex(200_000), **attributes})


@contextmanager
def three_spans():
    with open_store(StoreSettings()) as store:
        for number in (1, 2, 3):
            store.write([bulky(number)])
        yield store


def numbers(store):
    return sorted(int(row["trace_id"].replace("-", ""), 16) for row in stored_rows(store))


def numbers_after_opening():
    with open_store(StoreSettings()) as store:
        return numbers(store)


def run_python(script, *wrapper):
    script = f"from tests.store.test_refused_writes import *\n{script}"
    root = {"PYTHONPATH": str(Path(__file__).parents[2])}
    command = [*wrapper, sys.executable, "-c", script]
    return subprocess.run(command, env=os.environ | root, timeout=120).returncode


def test_a_cut_merge_is_undone_and_merging_resumes(monkeypatch, caplog):
    paused = (
        "SELECT changed FROM system.merge_tree_settings WHERE name LIKE '%at_max_space_in_pool'"
    )
    with three_spans() as store:
        with small_files_only():
            store.database.tuples(MERGE, {})
            assert numbers(store) == [1, 2, 3]
            store.write([span(4)])
        assert store.database.tuples(paused, {}) == [(1,)]
        monkeypatch.setattr(engine, "_MERGE_PAUSE_SECONDS", 0)
        store.write([bulky(5)])
        assert store.database.tuples(paused, {}) == [(0,)]
    assert numbers_after_opening() == [1, 2, 3, 4, 5]
    assert "refused a write" in caplog.text
    assert "damaged" not in caplog.text


def test_a_cut_merge_is_undone_in_a_store_that_nobody_uses(monkeypatch):
    monkeypatch.setattr(engine, "_WATCH_SECONDS", 0.02)
    with three_spans() as store:
        with small_files_only():
            store.database.tuples(MERGE, {})
        deadline = time.monotonic() + 60
        while list(home().glob("store/data/default/spans/*_1_3_*")):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        assert numbers(store) == [1, 2, 3]


def test_a_cut_merge_is_undone_after_a_crash_though_its_sources_are_gone():
    script = """
engine._WATCH_SECONDS = 3600
with three_spans() as store, small_files_only():
    store.database.tuples(MERGE, {})
    while len(list(home().glob("store/data/default/spans/[0-9]*"))) > 1:
        time.sleep(0.05)
    os._exit(9)
"""
    assert run_python(script) == 9
    assert numbers_after_opening() == [1, 2, 3]


def test_a_cut_deletion_fails_keeps_the_other_spans_and_can_be_repeated():
    with three_spans() as store:
        store.write([bulky(4, **{schema.USER: "lin"}), span(4, 2), bulky(5), bulky(6)])
        with small_files_only(), pytest.raises(UnavailableError, match="refused a write"):
            store.delete(users=["lin"])
        assert numbers(store) == [1, 2, 3, 4, 4, 5, 6]
        assert store.delete(users=["lin"]) == 1
        assert numbers(store) == [1, 2, 3, 5, 6]


def test_a_cut_insert_or_definition_is_refused_and_leaves_nothing():
    with three_spans() as store, small_files_only():
        for cause in ("refused a write", "File too large"):
            with pytest.raises(UnavailableError, match=cause):
                store.write([bulky(4), bulky(5)])
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, resource.RLIM_INFINITY))
        with pytest.raises(UnavailableError, match="refused a write"):
            store.database.execute(f"ALTER TABLE spans MODIFY COMMENT '{'long ' * 5000}'")
    assert numbers_after_opening() == [1, 2, 3]


def test_a_write_that_cannot_be_linked_is_not_acknowledged(monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with three_spans() as store:
        with monkeypatch.context() as full:
            full.setattr(os, "link", refuse)
            with pytest.raises(UnavailableError, match="No space"):
                store.write([span(4)])
        assert numbers(store) == [1, 2, 3]


def test_a_file_system_without_hard_links_is_named(monkeypatch, caplog):
    def refuse(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    with monkeypatch.context() as linkless:
        linkless.setattr(os, "link", refuse)
        with pytest.raises(UnavailableError, match=r"needs hard links.*MORPHTRACE_HOME"):
            numbers_after_opening()
    assert "refused a write" not in caplog.text
    assert numbers_after_opening() == []


def test_a_store_opens_on_a_disk_without_a_free_byte_though_retention_is_due(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = 'mount -t tmpfs -o size=8m tmpfs "$0" && MORPHTRACE_HOME="$0/home" exec "$@"'
    on_small_disk = ["unshare", "-rm", "sh", "-c", mount, str(disk)]
    if not shutil.which("unshare") or subprocess.run([*on_small_disk, "true"]).returncode:
        pytest.skip("this system does not let a test mount a small disk")
    script = """
with three_spans() as store:
    store.catch_up()
filler = home().with_name("filler")
filler.write_bytes(bytes(shutil.disk_usage(home()).free))
for left in ([1, 2, 3], []):
    with open_store(StoreSettings(retention_days=1)) as store:
        assert numbers(store) == left
    filler.unlink(missing_ok=True)
"""
    assert run_python(script, *on_small_disk) == 0


def test_a_part_leaves_the_checkpoint_after_those_it_replaced(tmp_path, monkeypatch):
    """Else a crash in between would leave deleted rows with nothing to cover them."""
    parts = ["7_1_1_0", "7_1_1_0_2", "7_1_1_0_9", "7_1_1_0_10", "7_1_11_1_10", "7_1_11_2_10"]
    table = tmp_path / "store" / "abc" / "abcd"
    for part in parts:
        (table / part).mkdir(parents=True)
    links = checkpoint.Checkpoint(tmp_path)
    links.restore()
    shutil.rmtree(table)
    removed = []
    monkeypatch.setattr(checkpoint, "_remove", lambda path: removed.append(path.suffix[1:]))
    links.advance(lambda: True)
    assert removed == parts


def test_a_late_call_does_not_start_a_closed_store_again():
    with three_spans() as store:
        pass
    with pytest.raises(UnavailableError, match="was closed"):
        store.ping()


def test_a_store_that_was_copied_or_lost_its_checkpoint_is_whole(monkeypatch):
    with three_spans():
        pass
    shutil.copytree(home(), "copy", symlinks=True)
    shutil.rmtree(home() / "store" / "checkpoint")
    assert numbers_after_opening() == [1, 2, 3]
    monkeypatch.setenv("MORPHTRACE_HOME", "copy")
    assert numbers_after_opening() == [1, 2, 3]
