"""What every dashboard is made of."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, timeseries
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.models import common as styles
from grafana_foundation_sdk.models import dashboard as model

Panel = TypeVar("Panel", stat.Panel, timeseries.Panel)
Queries = Mapping[str, str]  # by legend
Link = Builder[model.DashboardLink]
Rows = Mapping[str, Sequence[stat.Panel | timeseries.Panel]]  # by heading

SITE = "${morphtrace_url:raw}"
_SOURCE = styles.DataSourceRef(type_val="prometheus", uid="${datasource}")
_TAG = "morphtrace"


def board(
    name: str,
    title: str,
    description: str,
    since: str,
    variables: Sequence[dashboard.QueryVariable],
    rows: Rows,
) -> dashboard.Dashboard:
    others = _link("morphtrace").type(model.DashboardLinkType.DASHBOARDS)
    built = (
        dashboard.Dashboard(f"morphtrace: {title}")
        .uid(f"morphtrace-{name}")
        .description(description)
        .tags([_TAG])
        .time(f"now-{since}", "now")
        .refresh("1m")
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .link(others.tags([_TAG]).keep_time(True))
        .with_variable(
            dashboard.DatasourceVariable("datasource").label("Data source").type("prometheus")
        )
    )
    for each in variables:
        built.with_variable(each)
    address = "http://localhost:4318"
    built.with_variable(
        dashboard.TextBoxVariable("morphtrace_url")
        .label("morphtrace address")
        .description("Where your browser reaches the morphtrace pages, for the links to traces.")
        .default_value(address)
        .current(model.VariableOption(text=address, value=address))
    )
    number = 0
    for heading, panels in rows.items():
        built.with_row(dashboard.Row(heading).id(number := number + 1))
        for panel in panels:
            built.with_panel(panel.id(number := number + 1))
    return built


def variable(label: str, series: str, *, many: bool = True) -> dashboard.QueryVariable:
    built = (
        dashboard.QueryVariable(label)
        .label(label.replace("_", " ").capitalize())
        .datasource(_SOURCE)
        .query(f"label_values({series}, {label})")
        .refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(model.VariableSort.ALPHABETICAL_ASC)
    )
    if many:
        # Unlike a list of the known values, this matches a series without the label too.
        built.multi(True).include_all(True).all_value(".*")
        built.current(model.VariableOption(text="All", value="$__all"))
    return built


def traces_link(*labels: str, extra: str = "") -> Link:
    """The requests of the time picker's range that have these labels of the clicked series."""
    window = "since=${__from:date:iso}&until=${__to:date:iso}"
    named = "".join(f"&{name}=${{__field.labels.{name}:percentencode}}" for name in labels)
    return link("Open these requests", f"/traces?{window}{named}{extra}")


def link(title: str, path: str) -> Link:
    return _link(title).url(SITE + path).target_blank(True)


def figure(title: str, description: str, unit: str, queries: Queries, width: int = 6) -> stat.Panel:
    """Values at the end of the time picker's range."""
    panel = _described(stat.Panel(), title, description, unit).span(width).height(5)
    for letter, (legend, expression) in zip("ABCDEF", queries.items(), strict=False):
        panel.with_target(_query(letter, legend, expression).instant())
    return (
        panel.reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .text_mode(styles.BigValueTextMode.VALUE_AND_NAME)
        .color_mode(styles.BigValueColorMode.NONE)
        .graph_mode(styles.BigValueGraphMode.NONE)
    )


def word(
    title: str,
    description: str,
    states: Mapping[str, tuple[str, str]],
    legend: str,
    width: int = 6,
) -> stat.Panel:
    """Show the (text, colour) of whichever PromQL condition among `states` holds."""
    numbered = " or ".join(f"({state}) * 0 + {n}" for n, state in enumerate(states))
    shown = {
        str(n): model.ValueMappingResult(text=text, color=colour, index=n)
        for n, (text, colour) in enumerate(states.values())
    }
    return (
        figure(title, description, "none", {legend: numbered}, width)
        .mappings([model.ValueMap(shown)])
        .color_mode(styles.BigValueColorMode.BACKGROUND)
        .thresholds(
            dashboard.ThresholdsConfig()
            .mode(model.ThresholdsMode.ABSOLUTE)
            .steps([model.Threshold(color="transparent")])
        )
    )


def chart(
    title: str,
    description: str,
    unit: str,
    queries: Queries,
    width: int = 12,
    *,
    exemplars: bool = False,
) -> timeseries.Panel:
    panel = _described(timeseries.Panel(), title, description, unit).span(width).height(8)
    for letter, (legend, expression) in zip("ABCDEF", queries.items(), strict=False):
        panel.with_target(_query(letter, legend, expression).range().exemplar(exemplars))
    return panel.legend(
        common.VizLegendOptions()
        .show_legend(True)
        .display_mode(styles.LegendDisplayMode.LIST)
        .placement(styles.LegendPlacement.BOTTOM)
    ).tooltip(
        common.VizTooltipOptions()
        .mode(styles.TooltipDisplayMode.MULTI)
        .sort(styles.SortOrder.DESCENDING)
    )


def stacked(panel: timeseries.Panel) -> timeseries.Panel:
    stacking = common.StackingConfig().mode(styles.StackingMode.NORMAL)
    return panel.stacking(stacking).fill_opacity(40)


def _link(title: str) -> dashboard.DashboardLink:
    # The SDK's default would hide the link in a menu.
    return dashboard.DashboardLink(title).placement(None)  # type: ignore[arg-type]


def _described(panel: Panel, title: str, description: str, unit: str) -> Panel:
    panel.title(title).description(description).unit(unit)
    return panel.datasource(_SOURCE).no_value("not measured")


def _query(letter: str, legend: str, expression: str) -> prometheus.Dataquery:
    query = prometheus.Dataquery().ref_id(letter).datasource(_SOURCE)
    return query.expr(expression).legend_format(legend)
