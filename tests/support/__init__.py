"""Real servers and files that several test folders share."""
