"""Connections to ClickHouse."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Generic, TypeVar
from urllib.parse import parse_qsl, unquote, urlsplit

import clickhouse_connect
from clickhouse_connect.driver.client import Client
from clickhouse_connect.driver.exceptions import ClickHouseError

from morphtrace.errors import MorphtraceError, UnavailableError

_URL_FORM = "clickhouse://USER:PASSWORD@HOST:8123/DATABASE, with ?cluster=NAME or ?secure=true"
SETTINGS = {
    "async_insert": 0,
    "max_partitions_per_insert_block": 0,
    "input_format_parallel_parsing": 0,
    "input_format_json_read_objects_as_strings": 1,
    "input_format_json_read_arrays_as_strings": 1,
    "output_format_json_quote_64bit_integers": 0,
    "output_format_json_escape_forward_slashes": 0,
    # A row's day follows from its key, so its copies are never in another partition.
    "do_not_merge_across_partitions_select_final": 1,
    "optimize_move_to_prewhere_if_final": 1,
    "mutations_sync": 2,
}
_CLUSTER_SETTINGS = {
    "distributed_foreground_insert": 1,
    "insert_quorum": "auto",
    "insert_deduplicate": 0,
    "load_balancing": "in_order",
}

Connection = TypeVar("Connection", bound=Any)
Result = TypeVar("Result")


@contextmanager
def as_unavailable(fault: type[Exception] = OSError) -> Iterator[None]:
    try:
        yield
    except (fault, OSError) as error:
        cause = str(error).partition("\n")[0][:400].rstrip(".")
        raise UnavailableError(f"The store's database failed: {cause}.") from error


class Pool(Generic[Connection]):
    """A connection for each thread at work, so that a slow query never holds up a write."""

    def __init__(self, connect: Callable[[], Connection], fault: type[Exception]) -> None:
        self._connect = connect
        self._fault = fault
        self._idle: list[Connection] = []

    @contextmanager
    def borrow(self) -> Iterator[Connection]:
        with as_unavailable(self._fault):
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = self._connect()
            try:
                yield connection
            finally:
                self._idle.append(connection)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()


class ClickHouse:
    """Safe across threads."""

    def __init__(self, clients: Pool[Client], *, shared: bool, cluster: str | None = None) -> None:
        self.shared = shared  # other processes may write to it too
        self.cluster = cluster
        self._clients = clients

    def rows(self, sql: str, parameters: Mapping[str, Any]) -> list[dict[str, Any]]:
        return self._read(lambda client: list(client.query(sql, dict(parameters)).named_results()))

    def tuples(self, sql: str, parameters: Mapping[str, Any]) -> Sequence[Sequence[Any]]:
        return self._read(lambda client: client.query(sql, dict(parameters)).result_rows)

    def columns(self, sql: str, parameters: Mapping[str, Any]) -> Sequence[Sequence[Any]]:
        return self._read(
            lambda client: client.query(sql, dict(parameters), column_oriented=True).result_columns
        )

    def json_lines(self, sql: str, parameters: Mapping[str, Any]) -> bytes:
        return self._read(lambda client: client.raw_query(sql, dict(parameters), fmt="JSONEachRow"))

    def execute(self, sql: str, parameters: Mapping[str, Any] | None = None) -> None:
        with self._clients.borrow() as client:
            client.command(sql, dict(parameters or {}))

    def insert(self, table: str, lines: bytes, columns: Sequence[str] | None = None) -> None:
        """Insert JSON lines: arrays in the order of `columns`, or else objects."""
        with self._clients.borrow() as client:
            client.raw_insert(table, columns, lines, fmt=json_layout(columns))

    def erase(self, table: str, change: str, parameters: Mapping[str, Any]) -> None:
        """Remove rows from a table on every shard, and wait for it."""
        target = f"{table}_local ON CLUSTER `{self.cluster}`" if self.cluster else table
        self.execute(f"ALTER TABLE {target} {change}", parameters)

    def close(self) -> None:
        self._clients.close()

    def _read(self, query: Callable[[Client], Result]) -> Result:
        with self._clients.borrow() as client:
            return query(client)


def json_layout(columns: Sequence[str] | None) -> str:
    return "JSONCompactEachRow" if columns else "JSONEachRow"


def open_server(url: str) -> ClickHouse:
    """Reach the database that `url` names, creating it if need be."""
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        raise _bad_url("its host or port cannot be read") from None
    options = dict(parse_qsl(parts.query))
    name, cluster = parts.path.strip("/") or "morphtrace", options.pop("cluster", None)
    secure = options.pop("secure", "false").lower() in ("true", "1")
    if parts.scheme != "clickhouse" or not parts.hostname:
        raise _bad_url("it must start with clickhouse:// and a host")
    if options:
        raise _bad_url(f'"{next(iter(options))}" is not an option')
    if not re.fullmatch(r"[\w-]+", name + (cluster or ""), re.ASCII):
        raise _bad_url("a database or cluster name may hold only letters, digits, _ and -")

    def connect(database: str | None) -> Client:
        return clickhouse_connect.get_client(
            host=parts.hostname,
            port=port or (8443 if secure else 8123),
            secure=secure,
            username=unquote(parts.username or "default"),
            password=unquote(parts.password or ""),
            database=database,
            settings=SETTINGS | (_CLUSTER_SETTINGS if cluster else {}),
            tz_mode="aware",
            autogenerate_session_id=False,
        )

    server = ClickHouse(Pool(lambda: connect(None), ClickHouseError), shared=True)
    try:
        if not server.rows("SELECT 1 FROM system.databases WHERE name = {n:String}", {"n": name}):
            on_cluster = f" ON CLUSTER `{cluster}`" if cluster else ""
            server.execute(f"CREATE DATABASE IF NOT EXISTS `{name}`{on_cluster}")
    finally:
        server.close()
    return ClickHouse(Pool(lambda: connect(name), ClickHouseError), shared=True, cluster=cluster)


def _bad_url(cause: str) -> MorphtraceError:
    # The address is not quoted, as it may hold a password.
    return MorphtraceError(f"The store's address is not valid: {cause}. Write {_URL_FORM}.")
