import subprocess
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from arena.competition.service.preflight import require_tls
from arena.config.competition import Competition
from engine.errors import BadInput

CURVE = "ec -pkeyopt ec_paramgen_curve:"
KEYS = ["rsa:2048", "ed25519", "ed448", *(CURVE + name for name in ("P-256", "P-384", "P-521"))]


def grpc_can_connect(key, certificate):
    server = grpc.server(ThreadPoolExecutor(1))
    port = server.add_secure_port("127.0.0.1:0", grpc.ssl_server_credentials([(key, certificate)]))
    server.start()
    trusting, direct = grpc.ssl_channel_credentials(certificate), [("grpc.enable_http_proxy", 0)]
    with (
        grpc.secure_channel(f"127.0.0.1:{port}", trusting, direct) as channel,
        pytest.raises(grpc.RpcError) as caught,
    ):
        channel.unary_unary("/no/method")(b"")
    server.stop(None).wait()
    return caught.value.code() is grpc.StatusCode.UNIMPLEMENTED


@pytest.mark.parametrize("kind", KEYS)
def test_a_key_is_accepted_only_if_grpc_can_connect_with_it(tmp_path, kind):
    request = f"openssl req -x509 -newkey {kind} -nodes -subj /CN=cup -keyout key -out certificate"
    command = [*request.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    config = Competition(games=["abcs"], tls={"key": key, "certificate": certificate})
    try:
        works = grpc_can_connect(key.read_bytes(), certificate.read_bytes())
    except RuntimeError:  # gRPC can't even load the key.
        works = False
    assert works == kind.endswith(("2048", "256", "384"))
    if works:
        require_tls(config, insecure=False)
    else:
        with pytest.raises(BadInput, match="RSA, ECDSA P-256 or ECDSA P-384"):
            require_tls(config, insecure=False)
