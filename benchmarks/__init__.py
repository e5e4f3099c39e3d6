"""Studies of accuracy, honesty and speed beside other tools. See `python -m benchmarks --help`."""
