"""The checks that a competition must pass before its workers start."""

import logging
import re
import ssl
from base64 import b64decode
from collections.abc import Sequence

from arena.competition.registry import REMOTE, Registry
from arena.competition.rounds import rounds_in_file
from arena.config.address import Address
from arena.config.competition import Competition, Tls
from arena.config.settings import WorkerSettings
from arena.packages.archive import ArchiveStore
from arena.packages.version import BotVersion
from arena.report.faults import log_tail
from arena.worker.match_runner import open_runner
from bots import builtin
from engine.errors import BadInput, unknown_name_error

_KEY_KINDS = (
    bytes.fromhex("06092a864886f70d010101"),  # RSA
    bytes.fromhex("06082a8648ce3d030107"),  # P-256
    bytes.fromhex("06052b81040022"),  # P-384
)
"""The DER object identifiers of the keys that gRPC's TLS library accepts in a handshake."""
_MIN_SEED_LENGTH, _MIN_SEED_CHARACTERS = 24, 8

logger = logging.getLogger(__name__)


def warn_of_guessable_seed(config: Competition) -> None:
    """A team can test guesses on its own machine, against the deal of any replay."""
    seed = config.seed
    if seed is not None and (len(seed) < _MIN_SEED_LENGTH or len(set(seed)) < _MIN_SEED_CHARACTERS):
        logger.warning(
            "The seed is easy to guess, and a team that guesses it knows every deal on the "
            "ladder. Leave `seed` out of a new competition, or make one with: openssl rand -hex 16"
        )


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
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(tls.certificate, tls.key, password="")
    except OSError as error:
        raise BadInput(
            f'[tls]: Cannot use "{tls.certificate}" with "{tls.key}": {error.strerror}. '
            "They must be PEM files that belong together, and the key must have no password."
        ) from None
    # The first certificate of the file is the server's own, and it names the kind of its key.
    pem = re.search(rb"CERTIFICATE-----(.*?)-----END", tls.certificate.read_bytes(), re.DOTALL)
    if not pem or not any(kind in b64decode(pem[1]) for kind in _KEY_KINDS):
        raise BadInput(
            f'[tls]: gRPC clients cannot connect with the kind of key in "{tls.key}". '
            "Make a certificate with an RSA, ECDSA P-256 or ECDSA P-384 key. "
            "Ed25519, Ed448 and P-521 keys don't work."
        )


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


def check_names(registry: Registry, house_bots: Sequence[BotVersion]) -> None:
    teams = {team.name.casefold() for team in registry.teams()}
    for bot in house_bots:
        if bot.name.casefold() in teams:
            raise BadInput(f'"{bot.name}" is a team. Give that bot another `name` in [[bots]].')


def anchor_for(config: Competition, house_bots: Sequence[BotVersion]) -> tuple[str, float]:
    """A bot that never changes keeps ratings comparable from one week to the next."""
    names = [bot.name for bot in house_bots if any(map(bot.plays, config.games))]
    built_in = [name for name in names if name in builtin.names(config.boards[0].name)]
    return config.ladder.anchor or [*built_in, *names][0], config.ladder.anchor_elo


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
