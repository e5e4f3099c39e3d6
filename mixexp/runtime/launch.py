"""A worker's main script: launch.py ENGINE MODULE [FOLDER_ON_PATH ...]"""

import os
import sys
from importlib import import_module
from types import ModuleType


def main(engine: str, module: str, *path: str) -> None:
    # The pipes move aside, so that nothing that a library reads or prints can touch them.
    incoming, outgoing = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    sys.path[:] = path
    # Empty packages stand in for the plugin and the engine, which would import all of themselves.
    parts = engine.split(".")
    for count in range(1, len(parts) + 1):
        package = ModuleType(".".join(parts[:count]))
        package.__path__ = []
        sys.modules[package.__name__] = package
    package.__path__ = [os.path.dirname(os.path.dirname(os.path.abspath(__file__)))]
    import_module(module)
    import_module(f"{engine}.runtime.serving").serve(incoming, outgoing)


if __name__ == "__main__":
    main(*sys.argv[1:])
