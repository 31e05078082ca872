"""The run file, and the spans that derive from it."""
