"""python -m benchmarks [STUDY ...] [OPTION ...]"""

import os
from importlib import import_module

from .options import SWEEPS_VARIABLE, parse

if __name__ == "__main__":
    options = parse()
    os.environ[SWEEPS_VARIABLE] = str(options.sweeps or "")
    for study in options.studies:
        import_module(f"benchmarks.{study}").run(options)
