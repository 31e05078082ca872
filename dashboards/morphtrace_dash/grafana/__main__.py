"""`python -m morphtrace_dash.grafana deploy/grafana/dashboards` writes the dashboards."""

import argparse
from pathlib import Path

from morphtrace_dash.grafana.documents import documents

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
folder = parser.parse_args().folder
folder.mkdir(parents=True, exist_ok=True)
for name, text in documents().items():
    (folder / name).write_text(text, encoding="utf-8")
