from tests.support.model_server import model

__all__ = ["model"]
