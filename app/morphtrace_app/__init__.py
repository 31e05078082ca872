"""Commands, the server and the demo."""
