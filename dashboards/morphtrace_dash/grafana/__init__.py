"""The Grafana dashboards as code. It needs grafana-foundation-sdk; users take the built JSON."""
