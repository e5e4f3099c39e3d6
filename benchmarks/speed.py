"""Time to convergence, memory and responsiveness. Every ratio comes from one run."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from . import inside_qgis, layers, methods, release, report, timing, workers
from .options import Options
from .report import Record

Results = dict[str, dict[str, Record]]  # by method, then layer

VARIANTS = {"release": f"Release {release.COMMIT}", "qgis": "Ours, in qgis_process"}  # of "ours"
LABELS = {**methods.LABELS, **VARIANTS}
ORDER = (
    ("georgia", "ours"),
    ("georgia", "release"),
    ("stockport", "ours"),
    ("stockport", "qgis"),
    ("stockport_cases", "ours"),
    ("stockport", "mgwr"),
    ("stockport", "gpsvc"),
)
SEEDS, SEEDED = (1, 2, 3), ("georgia", "stockport")
RIVALS = (("stockport", "mgwr", 20), ("stockport", "gpsvc", 1), ("georgia", "release", 3))
TIMES = {"stockport_cases": 3}  # × Stockport's
GIGABYTES = {"stockport": 1.0}


def run(options: Options) -> None:
    present = layers.available(list(dict(ORDER)), options.layers)
    started = report.now()
    results: Results = {method: {} for _, method in ORDER}
    text = "Skipping speed: none of its layers and methods is both chosen and present."
    for name, method in ORDER:
        if name not in present or ("ours" if method in VARIANTS else method) not in options.methods:
            continue
        runs = _runs(name, method, options.output)
        if not runs:
            print(f"speed, {name}, {LABELS[method]}: skipped, since it is not on this machine.")
            continue
        record = results[method][name] = _median(runs)
        print(f"speed, {name}, {LABELS[method]}: {_time(record)}", flush=True)
        paragraphs = _paragraphs(results)
        text = report.publish(options.output, "speed", paragraphs, results)
        # Runs are never merged, so a dated copy saves a full one from a later partial one.
        report.publish(options.output / "speed", started, paragraphs, results)
    print(f"\n{text}")


def _runs(name: str, method: str, output: Path) -> list[Record]:
    if method == "qgis":
        return inside_qgis.measure(name, SEEDS)
    if method == "release":
        with TemporaryDirectory() as folder:
            if not release.unpack(Path(folder)):
                return []
            return [workers.alone(release.measure, name, Path(folder), seed) for seed in SEEDS]
    seeds = SEEDS if method == "ours" and name in SEEDED else (None,)
    # MGWR's many small solves are fastest in one thread. The others may use every core.
    return [
        workers.alone(timing.measure, name, method, output, seed, one_thread=method == "mgwr")
        for seed in seeds
    ]


def _median(runs: list[Record]) -> Record:
    """The run of median time, with the most memory of any, and converged only if all are."""
    record = {**sorted(runs, key=lambda run: run["seconds"])[len(runs) // 2], "runs": runs}
    for figure, worst in (("peak_gb", max), ("converged", min)):
        if figure in record:
            record[figure] = worst(run[figure] for run in runs)
    return record


def _time(record: Record) -> str:
    each = ", ".join(f"{run['seconds']:.1f}" for run in record["runs"])
    return f"{record['seconds']:.1f} s" + f" ({each})" * (len(record["runs"]) > 1)


def _paragraphs(results: Results) -> list[str]:
    machine = report.machine()
    versions = ", ".join(f"{name} {version}" for name, version in machine["versions"].items())
    return [
        "## Speed",
        f"{machine['cpu']}, {machine['cores']} cores, {machine['system']}. {versions}.",
        _cost_table(results),
        "A time with several in brackets is the median of those seeds. Peak memory is the sum of "
        "each process's own peak, for the seed that needed most.",
        *map(_in_qgis, results["qgis"].items()),
        "R-hat is the 95th percentile and ESS the 5th, for predictions / derivatives.",
        _model_table(results["ours"]),
        "\n".join(_verdicts(results)),
    ]


def _cost_table(results: Results) -> str:
    base = results["ours"].get("stockport")
    rows = [
        [
            name,
            LABELS[method],
            f"{record['rows']:,}",
            _time(record),
            f"{record['seconds'] / base['seconds']:.1f}×" if base else report.ABSENT,
            f"{record['cpu_seconds']:.1f} s",
            f"{record['peak_gb']:.2f} GB",
            str(record["processes"]),
        ]
        for name, method in ORDER
        if method != "qgis" and (record := results[method].get(name))
    ]
    header = ["", "Method", "Rows", "Time", "To ours on stockport", "CPU time", "Peak memory"]
    return report.table([*header, "Processes"], rows)


def _in_qgis(item: tuple[str, Record]) -> str:
    name, record = item
    return (
        f"In QGIS {record['version']}, `qgis_process` reads {name}, fits it and writes the result "
        f"in {_time(record)}{_caveat(record)}. Starting QGIS takes "
        f"{record['starting_seconds']:.1f} s of that."
    )


def _model_table(ours: dict[str, Record]) -> str:
    def both(record: Record, figure: str, form: str) -> str:
        return " / ".join(format(record[k][figure], form) for k in ("predictions", "derivatives"))

    rows = [
        [
            name,
            report.yes_or_no(record["converged"]),
            f"{record['sweeps']:,}",
            both(record, "rhat", ".3f"),
            both(record, "bulk_ess", ".0f"),
            both(record, "tail_ess", ".0f"),
            both(record, "passing", ".1%"),
            f"{record['r_squared']:.3f}",
            f"{record['click_seconds']:.2f} s ({record['first_click_seconds']:.2f})",
            f"{record['file_mb']:.1f} MB",
        ]
        for name, record in ours.items()
    ]
    mixing = ["Converged", "Sweeps", "R-hat", "Bulk ESS", "Tail ESS", "Passing"]
    return report.table(["", *mixing, "R²", "Median click (first)", "Model file"], rows)


def _verdicts(results: Results) -> Iterator[str]:
    ours = results["ours"]
    base = ours.get("stockport")
    for name, rival, factor in RIVALS:
        words = f"at least {factor}× as fast as" if factor > 1 else "faster than"
        target = f"{name}, converged and {words} {LABELS[rival]}"
        own, theirs = ours.get(name), results[rival].get(name)
        if own and theirs:
            ratio = theirs["seconds"] / own["seconds"]
            met = own["converged"] and ratio >= factor
            yield report.verdict(target, met, f"{ratio:.1f}×{_caveat(own)}")
        else:
            yield report.unmeasured(target)
    for name, factor in TIMES.items():
        target = f"{name}, converged in at most {factor}× stockport's time"
        if base and name in ours:
            ratio = ours[name]["seconds"] / base["seconds"]
            met = base["converged"] and ours[name]["converged"] and ratio <= factor
            yield report.verdict(target, met, f"{ratio:.1f}×{_caveat(base, ours[name])}")
        else:
            yield report.unmeasured(target)
    for name, memory in GIGABYTES.items():
        yield _under(f"{name}, peak memory", ours.get(name), "peak_gb", memory, "GB")
    for name in layers.TIMED:
        yield _under(f"{name}, click to boxplots", ours.get(name), "click_seconds", 0.2, "s")
    yield _under("stockport, model file", base, "file_mb", 10, "MB")
    target = "stockport, in-sample R² above 0.84"
    if base:
        yield report.verdict(target, base["r_squared"] > 0.84, f"{base['r_squared']:.3f}")
    else:
        yield report.unmeasured(target)


def _caveat(*records: Record) -> str:
    return "" if all(record["converged"] for record in records) else ", from an unconverged fit"


def _under(subject: str, record: Record | None, figure: str, limit: float, unit: str) -> str:
    target = f"{subject} under {limit:g} {unit}"
    if record is None:
        return report.unmeasured(target)
    return report.verdict(target, record[figure] < limit, f"{record[figure]:.2f} {unit}")
