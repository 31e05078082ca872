"""ClickHouse's HTTP interface over chDB, with a cluster `two` of two shards in one process.

The engine plans and runs the `Distributed` queries. Both shards keep their rows in one table, of
which each sees only its own. Without a Keeper there is no `ON CLUSTER` and no replica.
"""

import re
import sys
import tempfile
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Lock
from urllib.parse import parse_qsl, urlsplit

import chdb

from morphtrace_store.tables import TABLES

SHARD = "<shard><replica><host>127.0.0.1</host><port>{port}</port></replica></shard>"
NOT_SETTINGS = re.compile(r"param_|database|query|wait_end|send_progress|http_|client_protocol")
OWN_ROWS_ONLY = ", ".join(
    f"'traces.{table.name}_local': '{table.shard_by} % 2 + 1 = shardNum()'" for table in TABLES
)


def for_this_engine(sql):
    return sql.replace("ON CLUSTER `two`", "").replace("ENGINE = Replicated", "ENGINE = ")


class Handler(BaseHTTPRequestHandler):
    def handle_one_request(self):
        self.raw_requestline = self.rfile.readline(1 << 20)  # ClickHouse's limit, not Python's
        if self.raw_requestline and self.parse_request():
            self.answer()

    def answer(self):
        fields = dict(parse_qsl(urlsplit(self.path).query, keep_blank_values=True))
        body = self.read_body()
        if "multipart" in self.headers.get("Content-Type", ""):
            header = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
            for part in message_from_bytes(header + body, policy=policy.HTTP).iter_parts():
                name = part.get_param("name", header="content-disposition")
                fields[name] = part.get_payload(decode=True).decode()
            body = b""
        try:
            status, answer = 200, self.run(fields, body)
        except RuntimeError as error:
            status, answer = 500, str(error).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def read_body(self):
        if "Content-Length" in self.headers:
            return self.rfile.read(int(self.headers["Content-Length"]))
        pieces = []
        while size := int(self.rfile.readline(), 16):
            pieces.append(self.rfile.read(size + 2)[:-2])
        return b"".join(pieces)

    def run(self, fields, body):
        whole = f"{fields['query']}\n".encode() + body if "query" in fields else body
        values = {name[6:]: value for name, value in fields.items() if name.startswith("param_")}
        settings = {name: value for name, value in fields.items() if not NOT_SETTINGS.match(name)}
        key = fields.get("database"), *sorted(settings.items())
        with self.server.lock, tempfile.NamedTemporaryFile() as data:
            if key not in self.server.sessions:
                self.server.sessions[key] = self.connect(fields.get("database"), settings)
            session = self.server.sessions[key]
            if insert := re.match(rb"(INSERT INTO [^\n]*) (FORMAT \w+)\n", whole):
                data.write(whole[insert.end() :])
                data.flush()
                whole = b"%s FROM INFILE '%s' %s" % (insert[1], data.name.encode(), insert[2])
            sql = for_this_engine(whole.decode())
            return session.query(sql, "TabSeparated", params=values).bytes()

    def connect(self, database, settings):
        session = chdb.connect(self.server.engine)
        session.query(f"USE `{database or 'default'}`")
        for name, value in settings.items():
            session.query(f"SET {name} = '{value}'")
        session.query(f"SET additional_table_filters = {{{OWN_ROWS_ONLY}}}")
        return session

    def log_message(self, *_):
        pass


def main(folder):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    port = server.server_address[1]
    # A replica at the engine's own host and port is run in the process, with no connection.
    shards = SHARD.format(port=port) * 2
    config = folder / "config.xml"
    config.write_text(
        f"<clickhouse><tcp_port>{port}</tcp_port>"
        f"<remote_servers><two>{shards}</two></remote_servers></clickhouse>"
    )
    server.engine = f"{folder / 'data'}?config-file={config}"
    server.lock, server.sessions = Lock(), {}
    print(port, flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
