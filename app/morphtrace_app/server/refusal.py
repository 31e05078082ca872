"""A request that is turned down, and how HTTP and gRPC clients are told."""

from google.protobuf.json_format import MessageToJson
from google.protobuf.message import Message
from google.rpc import code_pb2
from google.rpc.status_pb2 import Status
from starlette.responses import Response

from morphtrace_store.otlp.errors import BadPayload, TooLarge, UnsupportedFormat

JSON = "application/json"
PROTOBUF = "application/x-protobuf"
RETRY_AFTER_SECONDS = 1

_RPC_CODES = {
    400: code_pb2.INVALID_ARGUMENT,
    401: code_pb2.UNAUTHENTICATED,
    403: code_pb2.PERMISSION_DENIED,
    404: code_pb2.UNIMPLEMENTED,
    405: code_pb2.UNIMPLEMENTED,
    413: code_pb2.RESOURCE_EXHAUSTED,
    415: code_pb2.INVALID_ARGUMENT,
    503: code_pb2.UNAVAILABLE,
}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    405: {"Allow": "POST"},
    503: {"Retry-After": str(RETRY_AFTER_SECONDS)},
}


class Refusal(Exception):
    """Of these statuses, OTLP clients retry only 503."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.rpc_code: int = _RPC_CODES[status]

    @classmethod
    def of(cls, fault: BadPayload) -> "Refusal":
        return cls({TooLarge: 413, UnsupportedFormat: 415}.get(type(fault), 400), str(fault))

    def response(self, content_type: str) -> Response:
        response = reply(Status(code=self.rpc_code, message=str(self)), content_type, self.status)
        response.headers.update(_HEADERS.get(self.status, {}))
        return response


def media_type(content_type: str) -> str:
    name = content_type.partition(";")[0].strip().lower()
    return PROTOBUF if name == "application/protobuf" else name


def reply(message: Message, content_type: str, status: int = 200) -> Response:
    """Answer in the encoding of the request."""
    if media_type(content_type) == PROTOBUF:
        return Response(message.SerializeToString(), status, media_type=PROTOBUF)
    return Response(MessageToJson(message, indent=None), status, media_type=JSON)
