"""An experiment's result, for the pages and the API alike."""

from pydantic import Field

from morphtrace_dash.web.inputs import Name, Window
from morphtrace_dash.web.site import Site
from morphtrace_evals.online.analysis import analyse
from morphtrace_evals.online.result import AbResult
from morphtrace_store.queries.experiments_records import ArmField, Unit


class Question(Window):
    name: Name | None = Field(None, description="The experiment.")
    by: ArmField | None = Field(None, description="Compare by this field: observational.")
    control: Name | None = None
    unit: Unit | None = None
    service: Name | None = None
    charts: bool = Field(False, description="Add the intervals over time and the latency bins.")

    def answer(self, site: Site) -> AbResult:
        return analyse(
            site.store,
            self.name,
            site.ab,
            filters=self.filters(site.redactor),
            by=self.by,
            control=self.control,
            unit=self.unit,
            charts=self.charts,
        )
