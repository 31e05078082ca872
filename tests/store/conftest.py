from tests.support.stores import any_settings, store

__all__ = ["any_settings", "store"]
