"""What the operators and comparators know about English and Chinese text."""
