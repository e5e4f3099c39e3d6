"""python -m scripts TARGET"""

import subprocess
import sys
from collections.abc import Callable

from . import demo, legs, package, profile, screenshots, tools, translations
from .machine import SetupError, run, say


def bench() -> None:
    run([tools.python("bench"), "-m", "benchmarks", *sys.argv[2:]])


TARGETS: dict[str, Callable[[], object]] = {
    "demo": demo.main,
    "test": lambda: legs.main(sys.argv[2:]),
    "zip": lambda: say(f"Wrote {package.build_zip()}"),
    "install": profile.install_for_user,
    "bench": bench,
    "screenshots": screenshots.main,
    "translation": lambda: translations.update("".join(sys.argv[2:])),
}

try:
    TARGETS[sys.argv[1]]()
except SetupError as error:
    sys.exit(str(error))
except subprocess.CalledProcessError as error:
    sys.exit(f"{error.cmd[0]} failed with status {error.returncode}.")
except KeyboardInterrupt:
    sys.exit(130)
