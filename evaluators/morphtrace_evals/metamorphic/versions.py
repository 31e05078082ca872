"""The early warning: one gate run for each prompt version in the traffic."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from morphtrace_evals.cases.model import Case
from morphtrace_evals.metamorphic.job import Job, Setup

MAX_VERSIONS = 10  # each is a set of Prometheus series
_SURVEY_CASES = 2000


def version_of(case: Case) -> str | None:
    return str(case.fields.get("prompt_version") or "") or None


def cases_by_version(
    draw: Callable[[str | None, int | None], list[Case]], sample: int | None
) -> tuple[dict[str | None, list[Case]], int]:
    """Return the cases of the commonest versions, and how many other versions were seen.

    `draw(version, size)` samples the traffic of one version, or all of it.
    """
    size = sample and max(sample, _SURVEY_CASES)
    survey = draw(None, size)
    seen = Counter(map(version_of, survey))
    by_version = {}
    for version, found in seen.most_common(MAX_VERSIONS):
        cases = survey
        if version and sample and found < sample and len(survey) == size:
            cases = draw(version, sample)  # a canary is rare, and still gets a whole sample
        own = [case for case in cases if version_of(case) == version][:sample]
        by_version[version] = own or [case for case in survey if version_of(case) == version]
    return by_version, len(seen) - len(by_version)


def version_jobs(setup: Setup, suite: str, cases: dict[str | None, list[Case]]) -> list[Job]:
    """The versions share the call budget equally."""
    budget = setup.run.max_calls and max(1, setup.run.max_calls // len(cases))
    shared = replace(setup, run=setup.run.model_copy(update={"max_calls": budget, "suite": None}))
    suite = setup.run.suite or suite
    return [
        shared.job(f"{suite}@{version}" if version else suite, cases[version])
        for version in sorted(cases, key=str)
    ]
