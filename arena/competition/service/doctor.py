"""Checks whether this machine can host a competition. It leaves the competition's folder alone."""

import asyncio
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from functools import partial
from pathlib import Path

import psutil
from cryptography import x509

from arena.competition import disk
from arena.competition.rules.rounds import current_round, rounds_in_file
from arena.competition.service import preflight, starters
from arena.competition.service.listener import Listener
from arena.config.address import Address
from arena.config.competition import Competition
from arena.config.hosting import HostingSettings
from arena.config.units import format_size
from arena.devtools import scaffold
from arena.hosting.host import Host, check_sandbox, describe_python
from arena.hosting.runner import check_room
from arena.hosting.toolchains.toolchains import Toolchains
from arena.programs.games import prepare
from engine.errors import ArenaError, BadInput
from engine.referee.process import HostError

_LITTLE_ROOM = 2 << 30
_RENEW_WITHIN = timedelta(days=14)
_NETWORK_DISKS = ("nfs", "nfs4", "cifs", "smb3", "ceph", "lustre", "fuse.sshfs", "fuse.glusterfs")


class Verdict(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "FAILED"


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    text: str
    """Unless all is well, it says what to do."""


def examine(config: Competition, *, insecure: bool) -> Iterator[tuple[str, Finding]]:
    """Yields each subject with its finding. Builds are slow, so they come last."""
    config = config.with_hidden_paths()
    hosting = config.hosting
    yield "Sandbox", (sandbox := _run(_sandbox, hosting))
    yield "Cgroups", _run(_cgroups, hosting)
    yield "Disk", _run(_results_disk, config.out.absolute())
    yield "Build cache", _run(lambda: _room(Toolchains(hosting, os.environ).cache))
    yield "TLS", _run(partial(_tls, insecure=insecure), config)
    yield "Ports", _run(_ports, config)
    yield "Python", (python := _run(_python, hosting))
    if Verdict.FAILED in (sandbox.verdict, python.verdict):
        yield "Starters", Finding(Verdict.WARNING, "They are tried once the above is fixed.")
        return
    yield "Games", _run(_games, config)
    for language, title in starters.titles(config.starters).items():
        yield f"{title} starter", _run(_starter, config, language)


def _run(check: Callable[..., Finding], *arguments: object) -> Finding:
    try:
        return check(*arguments)
    except (ArenaError, BadInput, HostError, OSError) as error:
        return Finding(Verdict.FAILED, str(error))


def _sandbox(hosting: HostingSettings) -> Finding:
    check_sandbox(hosting)
    if not hosting.sandbox:
        return Finding(
            Verdict.WARNING,
            "It is off, so any team can read and change all that you can. "
            "Remove sandbox = false from [hosting].",
        )
    if os.geteuid() == 0:
        return Finding(Verdict.WARNING, "It works, but you are root. Give arena a user of its own.")
    return Finding(Verdict.OK, "Bubblewrap works.")


def _cgroups(hosting: HostingSettings) -> Finding:
    async def enforcement() -> str:
        async with Host(HostingSettings(cgroups=hosting.cgroups)) as host:
            return host.enforcement

    if asyncio.run(enforcement()) == "cgroups":
        return Finding(Verdict.OK, "The kernel enforces each bot's limits.")
    fix = (
        "Run the service under examples/deploy/arena.service, which gives it cgroups. In a shell, "
        "start arena with: systemd-run --user --scope -p Delegate=yes"
        if hosting.cgroups
        else "Remove cgroups = false from [hosting]."
    )
    return Finding(
        Verdict.WARNING, f"Without them, a bot can exceed its limits for a moment. {fix}"
    )


def _results_disk(folder: Path) -> Finding:
    mounts = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}
    real = folder.resolve()
    kind = next((mounts[path] for path in (real, *real.parents) if path in mounts), None)
    if kind in _NETWORK_DISKS:
        raise ArenaError(
            f'"{folder}" is on a network disk ({kind}), where SQLite can lose data. '
            "Set `out` to a folder on a local disk."
        )
    return _room(folder)


def _room(folder: Path) -> Finding:
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    if disk.is_full(existing):
        raise ArenaError(f'The disk that holds "{folder}" is full. Free some space on it.')
    try:
        check_room(existing)
    except HostError as error:
        raise ArenaError(f"{error} Make it a folder that belongs to this user.") from None
    free = shutil.disk_usage(existing).free
    if free < _LITTLE_ROOM:
        return Finding(
            Verdict.WARNING, f'"{folder}" has only {format_size(free)} free. Free some more.'
        )
    return Finding(Verdict.OK, f'"{folder}" has {free >> 30:,} GiB free.')


def _tls(config: Competition, *, insecure: bool) -> Finding:
    preflight.require_tls(config, insecure=insecure)
    if config.tls is None:
        why = "You said that a proxy encrypts" if insecure else "Only this machine can connect"
        return Finding(Verdict.OK, f"It is off. {why}.")
    certificate = x509.load_pem_x509_certificate(config.tls.certificate.read_bytes())
    ends, now = certificate.not_valid_after_utc, datetime.now(UTC)
    renew = "Renew it, and restart the service."
    if ends < now:
        raise ArenaError(f"The certificate expired on {ends:%Y-%m-%d}. {renew}")
    if not (names := _names_in(certificate)):
        raise ArenaError(
            "The certificate has no subjectAltName, so browsers will refuse it. "
            "Make one that has the server's name there, as docs/server.md shows."
        )
    valid = f"The certificate is for {', '.join(names)}, until {ends:%Y-%m-%d}."
    if ends < now + _RENEW_WITHIN:
        return Finding(Verdict.WARNING, f"{valid} {renew}")
    return Finding(Verdict.OK, valid)


def _names_in(certificate: x509.Certificate) -> list[str]:
    return [
        str(name.value)
        for extension in certificate.extensions
        if isinstance(extension.value, x509.SubjectAlternativeName)
        for name in extension.value
    ]


def _ports(config: Competition) -> Finding:
    addresses = {"`listen`": Address.parse(config.listen), "`web`": config.web_address}
    with ExitStack() as stack:
        try:
            ports = [stack.enter_context(Listener(at, key)) for key, at in addresses.items() if at]
        except ArenaError as error:
            raise ArenaError(f"{error} If the service is running, it holds that port.") from None
        free = " and ".join(str(port.address) for port in ports)
    return Finding(Verdict.OK, f"Arena can listen on {free}.")


def _python(hosting: HostingSettings) -> Finding:
    python = describe_python(hosting)
    packages = map(" ".join, python.main_packages.items())
    return Finding(Verdict.OK, f"Bots get {', '.join([f'Python {python.version}', *packages])}.")


def _games(config: Competition) -> Finding:
    for game in config.all_games:
        prepare(game)
    return Finding(Verdict.OK, f"Ready: {', '.join(sorted(game.id for game in config.all_games))}.")


def _starter(config: Competition, language: str) -> Finding:
    terms = current_round(rounds_in_file(config), datetime.now(UTC).timestamp()).config
    settings = replace(
        terms.outside_results(terms.boards), share_cache=False, defaults=terms.defaults
    )
    trials = asyncio.run(starters.try_language(language, terms.boards[0], settings))
    first, last = trials[0], trials[-1]
    if last.problem:
        needs = scaffold.facts_in_lines(language)["needs"]
        raise ArenaError(
            f"{last.problem}\nIt needs {needs}. Install that where "
            f'this user\'s PATH finds it, or leave "{language}" out of `starters`.'
        )
    if first.problem:
        return Finding(
            Verdict.WARNING,
            f"Teams get the one for `{last.protocol}`, since the one for gRPC fails. "
            f"{first.problem}\nIts README says what it needs: arena new bot --language {language}",
        )
    return Finding(Verdict.OK, f"It builds and plays, with the protocol {last.protocol}.")
