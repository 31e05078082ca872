"""Ways to decide whether two outputs are the same answer."""
