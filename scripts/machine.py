"""Running programs, and getting those that are missing."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"

Command = Sequence["str | Path"]


class SetupError(Exception):
    """Something that the user must put right. The message says how."""


def say(text: str) -> None:
    print(f"==> {text}", flush=True)


def run(command: Command, env: Mapping[str, str] | None = None, cwd: Path = ROOT) -> None:
    subprocess.run(command, env=env, cwd=cwd, check=True)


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
    subprocess.run([*apt, "update"])  # one dead source need not stop the install
    install = [*apt, "install", "-y", "--no-install-recommends", *packages]
    return subprocess.run(install, stdout=subprocess.DEVNULL).returncode == 0
