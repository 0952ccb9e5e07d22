"""Finds the organiser's toolchains, and their settings for package registries."""

import os
import re
import shutil
import site
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from arena.config.cache import cache_folder
from arena.config.hosting import HostingSettings
from arena.hosting.toolchains import python
from arena.hosting.toolchains.shared_packages import SharedPackages
from arena.packages.programs import GAMES_FOLDER

_LOCATIONS = (
    *("JAVA_HOME", "GOROOT", "RUSTUP_TOOLCHAIN", "LD_LIBRARY_PATH", "DEVELOPER_DIR", "SDKROOT"),
    *("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "PROGRAMFILES", "PROGRAMDATA"),
    *("PROGRAMFILES(X86)", "PKG_CONFIG_PATH", "CMAKE_PREFIX_PATH"),
)
# Version managers look in the home folder unless told, and a bot has another home.
_MANAGERS = {
    "RUSTUP_HOME": ".rustup",
    "PYENV_ROOT": ".pyenv",
    "ASDF_DATA_DIR": ".asdf",
    "VOLTA_HOME": ".volta",
    "MISE_DATA_DIR": ".local/share/mise",
}
_REGISTRY_VARIABLES = re.compile(
    r"(https?|all|no)_proxy|ssl_cert_(file|dir)|(curl|requests)_ca_bundle|git_ssl_cainfo"
    r"|pip_(index_url|extra_index_url|no_index|find_links|trusted_host|proxy|cert|config_file)"
    r"|pip_(default_)?timeout|node_extra_ca_certs|npm_config_(registry|cafile|(https_)?proxy)"
    r"|cargo_(http|net)_\w+|cargo_registries_\w+_(index|protocol)|rustup_auto_install"
    r"|go(proxy|noproxy|sumdb|nosumdb|private|insecure|toolchain)",
    re.IGNORECASE,
)
_REGISTRY_FILES = (
    *(".config/pip/pip.conf", ".pip/pip.conf", "Library/Application Support/pip/pip.conf"),
    *(".config/go/env", "Library/Application Support/go/env"),
    *(".npmrc", ".cargo/config.toml", ".cargo/config", ".m2/settings.xml"),
)
# Each of these is bin/NAME in a folder that holds its toolchain.
_PROGRAMS = ("go", "java", "javac", "mvn", "gradle", "node", "npm", "rustc", "cmake", "protoc")


class Toolchains:
    def __init__(self, settings: HostingSettings, environment: Mapping[str, str]) -> None:
        self._settings, self._environment = settings, environment
        self.home = Path(environment.get("HOME") or environment.get("USERPROFILE") or Path.home())
        self.python = python.interpreter(settings.python)
        self.cache = cache_folder(environment, self.home).resolve()
        self.packages = SharedPackages(settings.packages, self.python, self.cache)
        listed = [*environment.get("PATH", os.defpath).split(os.pathsep), GAMES_FOLDER]
        self.path = list(dict.fromkeys([str(self.python.parent), *filter(os.path.isabs, listed)]))

    def install_packages(self) -> None:
        self.packages.install(self._environment)

    def describe_python(self) -> python.Description:
        listed, folders = self._settings.packages, self.packages.folders
        return python.describe(self.python, listed, folders, self.locations())

    def which(self, program: str, path: Sequence[str] = ()) -> str | None:
        if program in python.NAMES:
            return str(self.python)
        return shutil.which(program, path=os.pathsep.join(path or self.path))

    def locations(self) -> dict[str, str]:
        """The variables by which toolchains find their own parts."""
        found = {name: self._environment[name] for name in _LOCATIONS if name in self._environment}
        for name, usual in _MANAGERS.items():
            if os.path.isdir(folder := self._environment.get(name) or self.home / usual):
                found[name] = str(folder)
        if site.ENABLE_USER_SITE and not self._settings.python:
            found["PYTHONUSERBASE"] = site.getuserbase()
        return found

    def registry_variables(self) -> dict[str, str]:
        return {
            name: value
            for name, value in self._environment.items()
            if _REGISTRY_VARIABLES.fullmatch(name) or name in self._settings.fetch_variables
        }

    def registry_files(self) -> dict[str, Path]:
        """The organiser's settings for mirrors, by their place in a home folder."""
        files = {name: self.home / name for name in _REGISTRY_FILES}
        if cargo := self._environment.get("CARGO_HOME"):
            files[".cargo/config.toml"] = Path(cargo, "config.toml")
        return {name: file for name, file in files.items() if os.path.isfile(file)}

    def folders(self) -> Iterator[Path]:
        """Yields the paths that the sandbox must show for toolchains other than Python."""
        locations = self.locations()
        for name in ("JAVA_HOME", "GOROOT", "RUSTUP_HOME"):
            if locations.get(name):
                yield Path(locations[name])
        for found in filter(None, map(self.which, _PROGRAMS)):
            program = Path(found).resolve()
            root = program.parent.parent
            if program.name == "rustup":
                yield program.parent  # The folder above holds the organiser's credentials.
            elif program.parent.name == "bin" and not self._is_personal(root):
                yield root
            yield Path(found)

    def _is_personal(self, folder: Path) -> bool:
        home = self.home.resolve()
        ours = home / ".local", home / ".cargo", Path.cwd()
        return home.is_relative_to(folder) or folder in ours
