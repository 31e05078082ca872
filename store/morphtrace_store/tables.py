"""The tables, and the migrations that bring a store to this release's format.

`spans` is the truth. `requests` and `notes` derive from it, and `settled` says how far they are.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from morphtrace.errors import MorphtraceError
from morphtrace_store.database import ClickHouse
from morphtrace_store.queries.view import DAY_NS

# Days before 2020 or after 2059 share a partition, so a broken clock cannot make endless ones.
DAY = f"toUInt32(least(greatest(intDiv(start_ns, {DAY_NS}), 18261), 32872))"
TRACE_TABLES = ("requests", "notes", "spans")

_DURABLE = (
    "fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, "
    # Merged parts are synced, so the parts they replace can go at once, with any deleted rows.
    "old_parts_lifetime = 0, cleanup_delay_period = 1, cleanup_delay_period_random_add = 0, "
    "max_cleanup_delay_period = 2"
)


@dataclass(frozen=True, slots=True)
class Table:
    """A table that keeps one row for each key: the last written, or that of highest version."""

    name: str
    columns: str
    key: str
    version: str = ""
    by_day: bool = True
    shard_by: str = "cityHash64(trace_id)"
    settings: str = "index_granularity = 8192"

    def create(self, cluster: str | None) -> list[str]:
        partition = f"PARTITION BY {DAY}" if self.by_day else ""
        definition = (
            f"ReplacingMergeTree({self.version}) {partition} ORDER BY ({self.key}) "
            f"SETTINGS {_DURABLE}, {self.settings}"
        )
        if cluster is None:
            return [
                f"CREATE TABLE IF NOT EXISTS {self.name} ({self.columns}) ENGINE = {definition}"
            ]
        local, everywhere = f"{self.name}_local", f"ON CLUSTER `{cluster}`"
        return [
            f"CREATE TABLE IF NOT EXISTS {local} {everywhere} ({self.columns}) "
            f"ENGINE = Replicated{definition}",
            f"CREATE TABLE IF NOT EXISTS {self.name} {everywhere} AS {local} "
            f"ENGINE = Distributed('{cluster}', currentDatabase(), '{local}', {self.shard_by})",
        ]


_SPANS = Table(
    "spans",
    """
    start_ns UInt64 CODEC(Delta, ZSTD(1)),
    trace_id UUID,
    span_id String CODEC(ZSTD(1)),
    log_hash UInt32,
    received_ns UInt64,
    parent_id String CODEC(ZSTD(1)),
    duration_ns UInt64 CODEC(ZSTD(1)),
    role Enum8('span', 'request', 'run', 'item', 'feedback', 'review', 'log', 'opening'),
    kind Enum8('request', 'llm', 'embedding', 'retrieval', 'rerank', 'tool', 'other'),
    name String,
    service String,
    user String,
    conversation String,
    run_id String,
    label String,
    config String,
    exposures String,
    failure String,
    input_tokens Nullable(UInt32),
    output_tokens Nullable(UInt32),
    cost_usd Nullable(Float64),
    first_chunk_ms Nullable(Float64),
    preview String CODEC(ZSTD(1)),
    attributes String CODEC(ZSTD(1)),
    detail String CODEC(ZSTD(1)),
    resource String CODEC(ZSTD(1)),
    INDEX by_trace trace_id TYPE bloom_filter(0.001) GRANULARITY 1,
    INDEX by_arrival received_ns TYPE minmax GRANULARITY 8
    """,
    key="start_ns, trace_id, span_id, log_hash",
    # Each merge compresses the messages again, so parts are merged many at a time.
    # A part with a file for each column costs more to write, and pays only when it is large.
    settings="index_granularity = 1024, merge_selector_base = 20, "
    "min_bytes_for_wide_part = 67108864",
)
_REQUESTS = Table(
    "requests",
    """
    start_ns UInt64 CODEC(Delta, LZ4),
    trace_id UUID,
    version UInt32,
    superseded UInt8,
    first_ns UInt64 CODEC(Delta, LZ4),
    last_ns UInt64 CODEC(Delta, LZ4),
    received_ns UInt64,
    complete Bool,
    duration_ms Float64,
    name LowCardinality(String),
    service LowCardinality(String),
    user String,
    conversation String,
    input String CODEC(ZSTD(1)),
    run_id LowCardinality(String),
    arms Map(LowCardinality(String), LowCardinality(String)),
    weights Map(LowCardinality(String), LowCardinality(String)),
    model LowCardinality(String),
    prompt_name LowCardinality(String),
    prompt_version LowCardinality(String),
    services Array(LowCardinality(String)),
    models Array(LowCardinality(String)),
    prompt_names Array(LowCardinality(String)),
    prompt_versions Array(LowCardinality(String)),
    config LowCardinality(String),
    span_failure LowCardinality(String),
    retrieval_ms Nullable(Float64),
    rerank_ms Nullable(Float64),
    generation_ms Nullable(Float64),
    first_chunk_ms Nullable(Float64),
    input_tokens Nullable(UInt64),
    output_tokens Nullable(UInt64),
    cost_usd Nullable(Float64),
    spans UInt32
    """,
    key="start_ns, trace_id",
    version="version, superseded",
    settings="index_granularity = 2048",
)
_NOTES = Table(
    "notes",
    """
    role LowCardinality(String),
    trace_id UUID,
    span_id String,
    start_ns UInt64,
    received_ns UInt64,
    duration_ns UInt64,
    label LowCardinality(String),
    attributes String CODEC(ZSTD(1))
    """,
    key="role, trace_id, span_id",
    version="received_ns",
    settings="index_granularity = 1024",
)
_SETTLED = Table(
    "settled",
    "received_ns UInt64 CODEC(Delta, LZ4), rows UInt64",
    key="received_ns, rows",
    by_day=False,
    shard_by="cityHash64(received_ns)",
)
_MIGRATED = Table("migrated", "version UInt32", key="version", by_day=False, shard_by="version")


TABLES = (_SPANS, _REQUESTS, _NOTES, _SETTLED, _MIGRATED)


def _create_tables(cluster: str | None) -> list[str]:
    return [statement for table in TABLES for statement in table.create(cluster)]


# Entry N takes a store from version N to N + 1. Each of its statements must be safe to repeat:
# a crash may interrupt it, and several servers may run it at once.
Migration = Callable[[str | None], list[str]]
MIGRATIONS: Sequence[Migration] = (_create_tables,)
VERSION = len(MIGRATIONS)


def migrate(database: ClickHouse, migrations: Sequence[Migration] = MIGRATIONS) -> None:
    version = 0
    if database.tuples("EXISTS TABLE migrated", {})[0][0]:
        version = database.tuples("SELECT max(version) FROM migrated", {})[0][0]
    refuse_newer("The store", version, len(migrations))
    for reached, migration in enumerate(migrations[version:], version + 1):
        for statement in migration(database.cluster):
            database.execute(statement)
        database.insert("migrated", b"[%d]" % reached, ["version"])


def refuse_newer(what: str, version: int, known: int = VERSION) -> None:
    if version > known:
        raise MorphtraceError(
            f"{what} has format version {version}, and this release reads up to {known}. "
            "Nothing was changed. Upgrade morphtrace."
        )
