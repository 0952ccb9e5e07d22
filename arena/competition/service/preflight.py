"""The checks that a competition must pass before its workers start."""

import logging
import ssl
from collections.abc import Sequence
from dataclasses import replace

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from arena.competition.registry.names import Names
from arena.competition.registry.records import REMOTE
from arena.competition.registry.registry import MetadataKey, Registry
from arena.competition.rules.rounds import Round, rounds_in_file
from arena.config.address import Address
from arena.config.competition import Competition
from arena.config.service import Tls
from arena.config.settings import WorkerSettings
from arena.packages.archive import ArchiveStore
from arena.packages.version import BotVersion
from arena.report.text.faults import log_tail
from arena.starts.pool import Pools
from arena.store.settings import load_pools
from arena.worker.match_runner import open_runner
from engine.errors import BadInput, unknown_name_error
from engine.start import Start

logger = logging.getLogger(__name__)


def note_unused_seed(config: Competition) -> None:
    if config.seed is not None:
        logger.info("A competition does not use `seed`. Each new ladder has a random secret.")


def require_tls(config: Competition, *, insecure: bool) -> None:
    """Refuses to send tokens over a network without encryption, unless `insecure` is set."""
    if config.tls:
        return _check_tls(config.tls)
    for address in (Address.parse(config.listen), config.web_address):
        if address and not address.is_loopback and not insecure:
            raise BadInput(
                f"{address} can be reached from other machines, so it needs TLS. Give [tls] a "
                "certificate and a key, or add --insecure if a proxy or a tunnel encrypts for you."
            )
    return None


def _check_tls(tls: Tls) -> None:
    try:
        chain = tls.certificate.read_bytes()
        tls.key.read_bytes()  # OpenSSL would not say which of the two it can't read.
    except OSError as error:
        raise BadInput(
            f'[tls]: Cannot read "{error.filename}": {error.strerror}. '
            "Name PEM files that this user may read."
        ) from None
    try:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(tls.certificate, tls.key, password="")
    except ssl.SSLError:
        raise BadInput(
            f'[tls]: Cannot use the certificate "{tls.certificate}" with the key "{tls.key}". '
            "They must be PEM files that belong together, and the key must have no password."
        ) from None
    if not _grpc_accepts_key_of(chain):
        raise BadInput(
            f'[tls]: gRPC clients cannot connect with the kind of key in "{tls.key}". '
            "Make a certificate with an RSA, ECDSA P-256 or ECDSA P-384 key. "
            "Ed25519, Ed448 and P-521 keys don't work."
        )


def _grpc_accepts_key_of(chain: bytes) -> bool:
    try:
        key = x509.load_pem_x509_certificate(chain).public_key()  # The first is the server's own.
    except (ValueError, UnsupportedAlgorithm):
        return False
    if isinstance(key, ec.EllipticCurvePublicKey):
        return isinstance(key.curve, ec.SECP256R1 | ec.SECP384R1)
    return isinstance(key, rsa.RSAPublicKey)


def check_house_bots(config: Competition, house_bots: Sequence[BotVersion]) -> None:
    """Checks the names and games of the house bots, which are the organiser's own."""
    names = [bot.name for bot in house_bots]
    for name in names:
        if names.count(name) > 1 or name.endswith(REMOTE):
            raise BadInput(f'The name "{name}" is taken. Give that bot another `name` in [[bots]].')
    for round in rounds_in_file(config):
        for board in round.config.games:
            if not any(bot.plays(board) for bot in house_bots):
                raise BadInput(f'None of `bots` plays {board}. Add one, such as "random".')
        for name in set(round.config.final.baselines) - set(names):
            raise BadInput(f"final: baselines: {unknown_name_error('bot', name, names)}")
    if config.ladder.anchor not in (None, *names):
        raise BadInput(
            f"ladder: anchor: {unknown_name_error('bot', str(config.ladder.anchor), names)}"
        )


def check_starts(to_play: Sequence[Round]) -> None:
    """Reads the openings and maps now, so that no final fails to begin in the night."""
    seen: set[Start] = set()
    for round in to_play:
        config, place = round.config, f"{round.name}: " if round.name else ""
        seen |= _starts_of(load_pools(config, config.boards))
        if not (config.final.maps or config.final.openings):
            continue
        try:
            own = _starts_of(config.final_starts.load(config.boards, {}))
        except BadInput as error:
            raise BadInput(f"{place}final: {error}") from None
        if own and own <= seen and (config.final.maps or config.final_starts.book):
            logger.warning(
                "%sThe final's openings or maps are not secret, since the ladder or an earlier "
                "final plays them all.",
                place,
            )
        seen |= own


def _starts_of(pools: Pools) -> set[Start]:
    return {replace(start, name="") for pool in pools.values() for start in pool.starts}


def check_names(registry: Registry, house_bots: Sequence[BotVersion]) -> None:
    """A name that has been served stays, even if an earlier release let a team imitate it."""
    teams = Names(team.name for team in registry.teams())
    served = registry.get_metadata(MetadataKey.HOUSE_BOTS) or ()
    for bot in house_bots:
        if bot.name not in served and (team := teams.like(bot.name)):
            raise BadInput(f'"{team}" is a team. Give that bot another `name` in [[bots]].')


async def qualify_house_bots(
    config: Competition,
    worker_settings: WorkerSettings,
    house_bots: Sequence[BotVersion],
    archives: ArchiveStore,
) -> None:
    async with open_runner(worker_settings, archives.path) as runner:
        for bot in house_bots:
            boards = [board.name for board in config.boards if bot.plays(board.name)]
            for board, refused in (await runner.qualify(bot, boards)).items():
                problem = f"{bot.name} can't play {board}: it {refused.reason.rstrip('.')}."
                advice = "Fix it, or take it out of `bots`."
                raise BadInput("\n".join([f"{problem} {advice}", *log_tail(refused.log)]))
