"""The OTLP receiver, the API and access control."""
