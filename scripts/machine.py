"""Running programs, finding them, and getting those that are missing."""

from __future__ import annotations

import fcntl
import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"

Command = Sequence["str | Path"]


class SetupError(Exception):
    """Something that the user must put right. The message says how."""


def say(text: str) -> None:
    print(f"==> {text}", flush=True)


@contextmanager
def exclusive(name: str) -> Iterator[None]:
    """The legs of `make test` run side by side, and must not install into one place at once."""
    BUILD.mkdir(exist_ok=True)
    with (BUILD / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def run(command: Command, env: Mapping[str, str]) -> None:
    if status := subprocess.run(command, env=env, cwd=ROOT).returncode:
        raise SetupError(f"{command[0]} failed with status {status}.")


def succeeds(command: Command, env: Mapping[str, str] | None = None) -> bool:
    if not shutil.which(command[0]):
        return False
    return subprocess.run(command, env=env, capture_output=True).returncode == 0


def apt_install(*packages: str, ask_password: bool = True) -> bool:
    """False where there is no apt, no right to use it, or it fails."""
    if not shutil.which("apt-get"):
        return False
    sudo = [] if os.geteuid() == 0 else ["sudo"] if ask_password else ["sudo", "-n"]
    if sudo and not shutil.which("sudo"):
        return False
    say(f"Installing with apt: {' '.join(packages)}")
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    install = [*apt, "install", "-y", "--no-install-recommends", *packages]
    with exclusive("apt"):
        subprocess.run([*apt, "update"])  # one dead source need not stop the install
        return subprocess.run(install, stdout=subprocess.DEVNULL).returncode == 0


def conda_prefix(name: str) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "spatial-whatif" / name


def conda_install(prefix: Path, *packages: str) -> bool:
    """False where there is no conda, or it fails."""
    manager = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
    if manager is None:
        return False
    say(f"Installing from conda-forge into {prefix}: {' '.join(packages)}")
    options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
    with exclusive("conda"):
        verb = "install" if (prefix / "conda-meta").is_dir() else "create"
        command = [manager, verb, "--prefix", str(prefix), *options, *packages]
        return subprocess.run(command).returncode == 0


@contextmanager
def screen() -> Iterator[dict[str, str]]:
    """A virtual one. Yields the environment variables that put a Qt program on it."""
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1366x768x24"]
    command += ["-dpi", "96"]  # at which Qt's pixels are the mouse's
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            display = f":{next(iter(server.stdout or ())).strip()}"
            if shutil.which("openbox"):  # for title bars; it ends when the screen does
                env = {**os.environ, "DISPLAY": display}
                subprocess.Popen(
                    ["openbox"], env=env, stdout=subprocess.DEVNULL, stderr=subprocess.STDOUT
                )
            yield {"DISPLAY": display, "QT_QPA_PLATFORM": "xcb"}
        finally:
            server.terminate()


def postgis_programs() -> Path | None:
    """Their folder, for the server that the plugin's tests start."""
    for extension in Path("/usr/share/postgresql").glob("*/extension/postgis.control"):
        folder = Path("/usr/lib/postgresql", extension.parents[1].name, "bin")
        if (folder / "initdb").exists():
            return folder
    return None
