"""The shipped dashboards as files. Their queries run in test_prometheus.py."""

import json
import re
import sys

import pytest
from jsonschema import Draft7Validator

from tests.dashboards.metrics.grafana_queries import BOARDS, panels
from tests.dashboards.metrics.watching import DEPLOY
from tests.support.needs import shared

each_board = pytest.mark.parametrize("board", BOARDS)


def validator(name, definition=None):
    schema = json.loads(shared(f"data/grafana/{name}.jsonschema.json").read_text())
    return Draft7Validator(schema | ({"$ref": f"#/definitions/{definition}"} if definition else {}))


def faults(checker, document):
    return [f"{error.json_path}: {error.message[:200]}" for error in checker.iter_errors(document)]


@pytest.mark.skipif(sys.version_info < (3, 11), reason="Grafana's SDK needs Python 3.11")
# The classic model is the one that every supported Grafana provisions from files.
@pytest.mark.filterwarnings("ignore:Prefer using dashboardv2")
def test_the_shipped_json_is_what_the_code_builds():
    from morphtrace_dash.grafana.documents import documents

    shipped = {path.name: path.read_text() for path in (DEPLOY / "grafana/dashboards").iterdir()}
    assert shipped == documents(), "run python -m morphtrace_dash.grafana deploy/grafana/dashboards"


@each_board
def test_a_dashboard_meets_grafanas_schemas(board):
    whole, query = validator("dashboard"), validator("prometheus")
    assert faults(whole, BOARDS[board]) == []
    assert faults(whole, BOARDS[board] | {"panels": [{"type": "stat", "gridPos": "wide"}]})
    for panel in panels(board):
        assert faults(validator(panel["type"], "Options"), panel["options"]) == []
        assert [fault for target in panel["targets"] for fault in faults(query, target)] == []
        if custom := panel["fieldConfig"]["defaults"].get("custom"):
            assert faults(validator(panel["type"], "FieldConfig"), custom) == []


@each_board
def test_p57_every_panel_takes_its_data_source_from_a_declared_variable(board):
    variables = {each["name"]: each for each in BOARDS[board]["templating"]["list"]}
    source = variables["datasource"]
    # With no pattern and no saved choice, it offers a Prometheus data source of any name.
    assert (source["type"], source["query"]) == ("datasource", "prometheus")
    assert not {"regex", "current"} & set(source)
    users = [
        *panels(board),
        *(target for panel in panels(board) for target in panel["targets"]),
        *(each for each in variables.values() if each["type"] == "query"),
    ]
    assert {each["datasource"]["uid"] for each in users} == {"${datasource}"}
    used = set(re.findall(r"\$\{?(\w+)", json.dumps(BOARDS[board])))
    built_in = {"__all", "__range", "__rate_interval", "__from", "__to", "__field"}
    assert used - built_in == set(variables)


@each_board
def test_panels_are_described_and_do_not_overlap(board):
    taken = []
    for panel in BOARDS[board]["panels"]:
        x, y, width, height = (panel["gridPos"][key] for key in "xywh")
        assert x + width <= 24
        taken += [(x + across, y + down) for across in range(width) for down in range(height)]
    assert len(taken) == len(set(taken))
    assert all(
        each["description"] and each["fieldConfig"]["defaults"]["unit"] for each in panels(board)
    )
