"""python -m benchmarks [STUDY ...] [OPTION ...]"""

from importlib import import_module

from .options import parse

if __name__ == "__main__":
    options = parse()
    for study in options.studies:
        import_module(f"benchmarks.{study}").run(options)
