"""What is tested, and the one runner that calls it."""
