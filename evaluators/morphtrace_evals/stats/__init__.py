"""Statistics, free of any input or output."""
