"""The files that `morphtrace init` writes."""
