"""Read the shipped dashboards, and fill in their variables as Grafana would."""

import json
import re

from tests.dashboards.metrics.watching import DEPLOY

BOARDS = {
    path.stem.removeprefix("morphtrace-"): json.loads(path.read_text(encoding="utf-8"))
    for path in sorted((DEPLOY / "grafana/dashboards").glob("*.json"))
}


def panels(board):
    return [panel for panel in BOARDS[board]["panels"] if panel["type"] != "row"]


def panel(board, title):
    [found] = (each for each in panels(board) if each["title"] == title)
    return found


def filled(board, text, **chosen):
    """A variable that is not chosen is set to All."""
    values = {each["name"]: each.get("allValue") for each in BOARDS[board]["templating"]["list"]}
    values |= {"__range": "1h", "__rate_interval": "5m"} | chosen
    return re.sub(r"\$\{([\w.]+)[:\w]*\}|\$(\w+)", lambda m: values[m[1] or m[2]], text)
