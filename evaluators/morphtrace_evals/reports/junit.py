"""A report's checks as JUnit XML."""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from morphtrace_evals.reports.cells import printable
from morphtrace_evals.reports.markdown import markdown
from morphtrace_evals.reports.model import Report

_TAGS = {"failed": "failure", "skipped": "skipped", "error": "error"}


def junit(report: Report) -> str:
    statuses = Counter(check.status for check in report.checks)
    title = printable(report.title)
    totals = {
        "tests": str(len(report.checks)),
        "failures": str(statuses["failed"]),
        "errors": str(statuses["error"]),
    }
    root = Element("testsuites", totals, name="morphtrace")
    suite = SubElement(root, "testsuite", totals, name=title, skipped=str(statuses["skipped"]))
    for check in report.checks:
        case = SubElement(suite, "testcase", classname=title, name=printable(check.name))
        detail = printable(check.detail)
        if check.status in _TAGS:
            SubElement(case, _TAGS[check.status], message=detail.partition("\n")[0]).text = detail
        elif detail:
            SubElement(case, "system-out").text = detail
    SubElement(suite, "system-out").text = markdown(report)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'
