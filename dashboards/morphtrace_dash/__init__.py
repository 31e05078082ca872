"""Prometheus metrics, Grafana dashboards and web pages."""
