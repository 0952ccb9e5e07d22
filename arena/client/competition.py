"""Calls a competition's gRPC service for a team, and explains what went wrong when it fails."""

import gzip
import logging
import os
import re
import shutil
import ssl
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import grpc
from grpc import StatusCode

from arena.config.address import Address
from copsarena.v1 import competition_pb2 as pb
from copsarena.v1.competition_pb2_grpc import CompetitionStub
from engine.errors import ArenaError, BadInput

RPC_TIMEOUT = 60.0
"""The time limit in seconds for a call that plays no match."""
_CONNECT_TIMEOUT_MS = 45_000
"""A service that is starting accepts a connection, and answers only when it is ready."""
_CHUNK = 1 << 20
_BAD_INPUT_CODES = (
    StatusCode.INVALID_ARGUMENT,
    StatusCode.UNAUTHENTICATED,
    StatusCode.PERMISSION_DENIED,
    StatusCode.FAILED_PRECONDITION,
    StatusCode.RESOURCE_EXHAUSTED,
)
_REFUSED = "the connection was refused"
_UNKNOWN_HOST = "its name was not found"
_UNTRUSTED = "its certificate is not trusted"
_OTHER_NAME = "its certificate is for another name"
_TOO_SLOW = "it did not answer in time"
_CAUSES = {
    "connection refused": _REFUSED,
    "resolving|resolution|dns": _UNKNOWN_HOST,
    "certificate_verify_failed": _UNTRUSTED,
    "peer name|hostname verification": _OTHER_NAME,
    "deadline exceeded|timed out|timeout": _TOO_SLOW,
    "handshake": "the TLS handshake failed",
    "socket closed|reset by peer|stream removed|broken pipe|end of tcp|goaway|cancelling all": (
        "the connection was closed"
    ),
}
"""Each cause of a failed connection, by a pattern that finds it in gRPC's long message."""

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class CompetitionClient:
    address: Address
    credentials: grpc.ChannelCredentials | None
    metadata: tuple[tuple[str, str], ...]
    ca: Path | None = None

    @staticmethod
    def named(text: str, ca: Path | None) -> "CompetitionClient":
        """Uses TLS, unless the address starts with http://, or is on loopback and has no `ca`."""
        scheme, _, rest = text.rpartition("://")
        try:
            address = Address.parse(rest.removesuffix("/") if scheme in ("http", "https") else text)
        except ValueError as error:
            raise BadInput(f"--server: {error}.") from None
        token = os.environ.get("ARENA_TOKEN", "").strip()
        if not (token.isascii() and token.isalnum()):
            raise BadInput("Put the token that the organiser gave your team in ARENA_TOKEN.")
        secure = scheme == "https" or (not scheme and (ca is not None or not address.is_loopback))
        credentials = grpc.ssl_channel_credentials(_read_ca(ca) if ca else None) if secure else None
        return CompetitionClient(address, credentials, (("authorization", f"Bearer {token}"),), ca)

    @property
    def options(self) -> list[tuple[str, int]]:
        return [
            ("grpc.enable_http_proxy", not self.address.is_loopback),
            # Despite its name, this option is the time that gRPC allows for connecting.
            ("grpc.min_reconnect_backoff_ms", _CONNECT_TIMEOUT_MS),
            ("grpc.keepalive_time_ms", 30_000),
            ("grpc.http2.max_pings_without_data", 0),
            ("grpc.max_receive_message_length", 64 << 20),
        ]

    @contextmanager
    def calling(self) -> Iterator[CompetitionStub]:
        """Gives a stub. If a call in the block fails, this raises an error that says why."""
        if self.credentials:
            channel = grpc.secure_channel(str(self.address), self.credentials, self.options)
        else:
            channel = grpc.insecure_channel(str(self.address), self.options)
        # gRPC rounds its clock, so it may give up a little early.
        timeout_at = time.monotonic() + 0.9 * _CONNECT_TIMEOUT_MS / 1000
        with channel:
            try:
                yield CompetitionStub(channel)
            except grpc.RpcError as error:
                details = error.details() or ""
                if "failed to connect" in details and time.monotonic() >= timeout_at:
                    details = "timed out"  # With TLS, gRPC gives a misleading cause.
                raise self.explain(error.code(), details) from None

    def status(self) -> pb.GetStatusResponse:
        with self.calling() as stub:
            return stub.GetStatus(
                pb.GetStatusRequest(), timeout=RPC_TIMEOUT, metadata=self.metadata
            )

    def explain(self, code: StatusCode, details: str) -> BadInput | ArenaError:
        if code in _BAD_INPUT_CODES:
            return BadInput(details)
        if details.startswith("The "):  # The service wrote this message, not gRPC.
            return ArenaError(details)
        cause = _cause(details)
        return ArenaError(
            f"No competition answers at {self.address}: {cause}. "
            f"Check the address, and that the service is running.{self._advice(cause)}"
        )

    def _advice(self, cause: str) -> str:
        if cause in (_REFUSED, _UNKNOWN_HOST, _OTHER_NAME):
            return ""
        if cause == _TOO_SLOW:
            return " It may still be starting, so try again in a minute."
        if not self.credentials:
            return f" If it has TLS, write https://{self.address}"
        if cause != _UNTRUSTED:
            return f" If it has no TLS, write http://{self.address}"
        if self.ca:
            return f' Ask the organiser whether "{self.ca}" is its certificate.'
        return " If the organiser gave you a certificate, add --ca FILE."

    def upload(
        self, archive: Path, check_on: Sequence[str] | None = None, round: str = ""
    ) -> pb.Verdict:
        """Submits a bot. With `check_on`, it is only checked, on those boards or else on all."""
        with tempfile.TemporaryFile() as packed, self.calling() as stub:
            with archive.open("rb") as source, gzip.GzipFile("", "wb", 3, packed) as zipped:
                shutil.copyfileobj(source, zipped)
            only = check_on is not None
            first = pb.SubmitRequest(
                size=packed.tell(), check_only=only, boards=check_on, round=round
            )
            packed.seek(0)

            def requests() -> Iterator[pb.SubmitRequest]:
                yield first
                for chunk in iter(partial(packed.read, _CHUNK), b""):
                    yield pb.SubmitRequest(chunk=chunk)

            received, cause = None, "the call ended"
            try:
                for update in stub.Submit(requests(), metadata=self.metadata):
                    if update.HasField("verdict"):
                        return update.verdict
                    if update.HasField("received"):
                        received = update.received
                        logger.info(
                            "Received as submission %d, version %s. "
                            "It is safe now, even if you stop waiting.",
                            received.number,
                            received.version,
                        )
                    else:
                        logger.info("%s", update.progress)
            except grpc.RpcError as error:
                if received is None:
                    raise
                cause = _cause(error.details() or "")
        if received is None:
            raise ArenaError("The service gave no verdict. Look for it with: arena status")
        raise ArenaError(
            f"No verdict came: {cause}. Submission {received.number} is safe, so don't send it "
            "again. Once the service is back, see its verdict with: arena status"
        )


def _cause(details: str) -> str:
    """Returns a short clause that gives the cause in a message from gRPC or the service."""
    if details.startswith("The "):
        return "the " + details.removeprefix("The ").partition(". ")[0].rstrip(".")
    for pattern, cause in _CAUSES.items():
        if re.search(rf"\b(?:{pattern})", details, re.IGNORECASE):
            return cause
    return details.rpartition(": ")[2][:100].rstrip(".") or "no reason was given"


def _read_ca(path: Path) -> bytes:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
        return path.read_bytes()
    except OSError as error:
        raise BadInput(
            f'--ca: Cannot use "{path}": {error.strerror}. Name a certificate in PEM form.'
        ) from None
