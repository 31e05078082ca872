"""Edits that keep a text's meaning. Write your own with `operator`."""

from morphtrace_evals.metamorphic.operators.protocol import Edit, Operator, operator
from morphtrace_evals.metamorphic.operators.text import Text

__all__ = ["Edit", "Operator", "Text", "operator"]
