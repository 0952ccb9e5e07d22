"""Test hosts: network namespaces on a bridge of their own, with no route to anywhere else."""

import os
import subprocess
from contextlib import suppress

import psutil

from tests.support.command import ARENA, descendants, wait_until


class Namespace:
    """A network that holds only what is put into it. It needs root."""

    def __init__(self, folder):
        self.folder, self.environment, self._started = folder, dict(os.environ), []
        folder.mkdir()
        hold = ["unshare", "--net", "sh", "-c", "ip link set lo up && echo up && exec cat"]
        self._holder = subprocess.Popen(hold, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._holder.stdout.readline() == b"up\n"
        self.pid = self._holder.pid
        self._enter = ["nsenter", f"--net=/proc/{self.pid}/ns/net"]
        self._enter += ["setpriv", "--pdeathsig", "TERM"]

    def run(self, *command, status=0, env=None):
        done = subprocess.run(
            [*self._enter, *map(str, command)],
            cwd=self.folder,
            env=self.environment | (env or {}),
            capture_output=True,
            text=True,
            timeout=240,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def ip(self, words):
        self.run("ip", *words.split())

    def start(self, *command):
        """Returns the process, whose `said()` gives its output so far."""
        log = self.folder / f"{len(self._started)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [*self._enter, *map(str, command)],
                cwd=self.folder,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        process.said = log.read_text
        self._started.append(process)
        return process

    def processes(self):
        own, found = os.readlink(f"/proc/{self.pid}/ns/net"), []
        for process in psutil.process_iter():
            with suppress(OSError):
                if process.pid != self.pid and os.readlink(f"/proc/{process.pid}/ns/net") == own:
                    found.append(process)
        return found

    def kill_all(self):
        """As in a power cut, none of them sees another one end.

        The bots' supervisors are no descendants. They are spared: only they thaw a frozen bot.
        """
        running = [process for process in self._started if process.poll() is None]
        doomed = [one for top in running for one in (psutil.Process(top.pid), *descendants(top))]
        for act in psutil.Process.suspend, psutil.Process.kill:
            for process in doomed:
                with suppress(psutil.NoSuchProcess):
                    act(process)
        for process in self._started:
            process.wait()

    def close(self):
        self.kill_all()
        self._holder.communicate()


class Switch(Namespace):
    def __init__(self, folder):
        super().__init__(folder)
        self.ip("link add br0 up type bridge")

    def delay(self, host, milliseconds):
        """Delays each direction of a host's link, in a way that needs no netem in the kernel."""
        self.ip("link add br1 up type bridge")
        for tap, bridge in ("near", "br1"), ("far", "br0"):
            self.ip(f"tuntap add {tap} mode tap")
            self.ip(f"link set {tap} master {bridge} up")
        self.ip(f"link set {host.link} master br1")
        hub = self.folder / "hub"
        self.start("sh", "-c", f"sleep infinity | vde_switch --hub --tap near --sock {hub}")
        wait_until((hub / "ctl").exists)
        self.start("sh", "-c", f"sleep infinity | wirefilter -v {hub}:tap://far -d {milliseconds}")


class Host(Namespace):
    """It has its own settings and build cache."""

    def __init__(self, folder, switch, number):
        super().__init__(folder)
        self.address, self.link, self.cache = f"10.77.0.{number}", f"v{number}", folder / "cache"
        self.environment |= {"ARENA_CACHE": str(self.cache), "XDG_CONFIG_HOME": str(folder)}
        switch.ip(f"link add {self.link} type veth peer name eth0 netns {self.pid}")
        switch.ip(f"link set {self.link} master br0 up")
        self.ip(f"address add {self.address}/24 dev eth0")
        self.ip("link set eth0 up")

    def arena(self, *arguments, **options):
        return self.run(ARENA, *arguments, **options)

    def start_arena(self, *arguments):
        return self.start(ARENA, *arguments)
