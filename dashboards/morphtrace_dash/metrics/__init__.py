"""The Prometheus series that a server exports at `/metrics`."""
