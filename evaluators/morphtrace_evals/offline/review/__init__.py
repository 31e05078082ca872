"""One rubric, filled in by people or by a model judge."""
