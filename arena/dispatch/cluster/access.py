"""Finds a cluster's token, and asks its head whether it accepts it. This needs no Ray."""

import os
import re
import secrets
from pathlib import Path

from platformdirs import user_config_path

from arena.config.address import Address
from engine.errors import BadInput

TOKEN_VARIABLE = "ARENA_CLUSTER_TOKEN"
_SHORTEST_TOKEN = 16
_ANSWER_SECONDS = 10
_CHEAPEST_CALL = "/ray.rpc.NodeInfoGcsService/GetClusterId"


def token_file(head: Address) -> Path:
    """Each address has its own, so that a token is never sent to another cluster."""
    return _folder() / f"{head.host.replace(':', '-')}-{head.port}.token"


def given_token() -> str | None:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not re.fullmatch(r"[!-~]*", token):
        raise BadInput(f"{TOKEN_VARIABLE} may hold only ASCII letters, digits and punctuation.")
    return token or None


def find_token(head: Address) -> str | None:
    """The token of the environment, or else the one that this machine made as the head."""
    file = token_file(head)
    return given_token() or (file.read_text().strip() if file.exists() else None)


def require_token(head: Address) -> str:
    if token := find_token(head):
        return token
    raise BadInput(
        f"Put the cluster's token in {TOKEN_VARIABLE}. `arena cluster start` said where it is."
    )


def token_for_head(head: Address) -> str:
    """A new token is kept, so that the nodes can join again after a restart of the head."""
    if not (token := find_token(head)):
        token, file = secrets.token_hex(32), token_file(head)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch(0o600)
        file.write_text(token)
    if len(token) < _SHORTEST_TOKEN:
        raise BadInput(
            f"The token is too easy to guess. Put at least {_SHORTEST_TOKEN} characters in "
            f"{TOKEN_VARIABLE}, or unset it to have a token made."
        )
    return token


def remember_head(head: Address) -> None:
    _folder().mkdir(parents=True, exist_ok=True)
    (_folder() / "head").write_text(str(head))


def last_head() -> str:
    """The address of the cluster that this machine last started or joined."""
    try:
        return (_folder() / "head").read_text()
    except FileNotFoundError:
        raise BadInput(
            "This machine has not been in a cluster. Name one: arena cluster status HOST:PORT"
        ) from None


def head_answers(head: Address, token: str) -> bool:
    """Raises BadInput if it refuses the token. Ray's own client would keep trying."""
    import grpc

    with grpc.insecure_channel(str(head), [("grpc.enable_http_proxy", 0)]) as channel:
        ask: grpc.UnaryUnaryMultiCallable[bytes, bytes] = channel.unary_unary(_CHEAPEST_CALL)
        try:
            ask(b"", timeout=_ANSWER_SECONDS, metadata=(("authorization", f"Bearer {token}"),))
        except grpc.RpcError as error:
            if error.code() == grpc.StatusCode.UNAUTHENTICATED:
                raise BadInput(
                    f"The cluster at {head} refused the token. "
                    f"Put the token of its head in {TOKEN_VARIABLE}."
                ) from None
            return False
    return True


def _folder() -> Path:
    return user_config_path("cops-arena", appauthor=False) / "cluster"
