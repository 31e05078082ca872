"""The `[server]` settings."""

from ipaddress import ip_address
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_validator

Port = Annotated[int, Field(ge=0, le=65535)]
DEFAULT_GRPC_PORT = 4317


class ServerSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    host: str = Field(
        default="127.0.0.1",
        min_length=1,
        description="The address to listen on. Any but a loopback address needs a token.",
    )
    port: Port = Field(
        default=4318, description="The port for OTLP/HTTP, the API and the pages; 0 picks one."
    )
    grpc: bool = Field(default=True, description="Whether to receive OTLP/gRPC too.")
    grpc_port: Port | None = Field(
        default=None,
        description=f"The port for OTLP/gRPC; 0 picks one. Unset: {DEFAULT_GRPC_PORT}, if free.",
    )
    token: SecretStr | None = Field(
        default=None, description="A token that may write, read and delete."
    )
    write_token: SecretStr | None = Field(
        default=None, description="A token that may only send spans."
    )
    read_token: SecretStr | None = Field(default=None, description="A token that may only read.")
    review_token: SecretStr | None = Field(
        default=None, description="A token that may read, save reviews and test requests."
    )
    allowed_hosts: tuple[str, ...] = Field(
        default=(), description="Other names by which clients reach the server, such as a proxy's."
    )
    max_queue_mib: int = Field(
        default=256,
        ge=1,
        description="How much received data may wait for the disk before senders must retry.",
    )

    @field_validator("token", "write_token", "read_token", "review_token")
    @classmethod
    def _fits_a_header(cls, token: SecretStr | None) -> SecretStr | None:
        if token is not None:
            text = token.get_secret_value()
            if not text or not all("!" <= character <= "~" for character in text):
                raise ValueError("a token is one or more ASCII characters, with no spaces")
        return token

    @property
    def has_tokens(self) -> bool:
        return any((self.token, self.write_token, self.read_token, self.review_token))


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
