"""One report model, and each way to show it."""
