"""Full disks, read-only folders, killed writes, and files that claim too much memory."""

import io
import os
import signal
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import mixexp
from mixexp.storage import archive, model_file
from tests.api.files import rewrite

resource = pytest.importorskip("resource", reason="these faults are made with POSIX limits")
pytestmark = pytest.mark.usefixtures("windows")
ROOT = Path(__file__).parents[2]


def python(code, *arguments):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(params=["save", "report", "to_coda", "to_csv"])
def write(request, model, data, tmp_path):
    """Writes to files that are there already."""
    path, chosen = tmp_path / "earlier", {name: data[name][:12] for name in data}
    for name in ("earlier", "CODAindex.txt", "CODAchain1.txt", "CODAchain2.txt"):
        (tmp_path / name).write_text(name)
    return {
        "save": lambda: model.save(path),
        "report": lambda: model.report(path, chosen),
        "to_coda": lambda: model.to_coda(tmp_path, chosen),
        "to_csv": lambda: model.what_if(data, {**data, "a": data["a"] + 1}).to_csv(path),
    }[request.param]


def test_a_disk_that_fills_leaves_the_earlier_files(write, tmp_path):
    before, limits = contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(mixexp.InputError, match=r"could not be saved as .* has room"):
            write()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == before


def test_a_failure_at_the_last_chain_replaces_no_coda_file(model, tmp_path, monkeypatch):
    def flush(descriptor):
        if not next(room):
            raise OSError(28, "No space left on device")

    for path in model.to_coda(tmp_path):
        path.write_text("earlier")
    room = iter([True, True, False])
    monkeypatch.setattr(os, "fsync", flush)
    with pytest.raises(mixexp.InputError, match=r"CODAchain2\.txt”: No space"):
        model.to_coda(tmp_path)
    assert list(contents(tmp_path).values()) == [b"earlier"] * 3


def test_coda_files_of_more_chains_do_not_linger(model, tmp_path):
    for name in ("CODAchain3.txt", "CODAchain4.txt"):
        (tmp_path / name).touch()
    assert sorted(model.to_coda(tmp_path)) == sorted(tmp_path.iterdir())


def test_a_read_only_folder_is_named(write, tmp_path, monkeypatch):
    def refusing(path, *arguments, **options):
        if tmp_path in Path(path).parents:
            raise PermissionError(13, "Permission denied")
        return opening(path, *arguments, **options)

    before, opening = contents(tmp_path), os.open
    tmp_path.chmod(0o555)
    if os.access(tmp_path, os.W_OK):  # as root, whom no permission stops
        monkeypatch.setattr(os, "open", refusing)
        monkeypatch.setattr(Path, "touch", lambda path, **_: os.close(os.open(path, os.O_CREAT)))
    with pytest.raises(mixexp.InputError, match=f"{tmp_path}.*Permission denied"):
        write()
    tmp_path.chmod(0o755)
    assert contents(tmp_path) == before


def test_a_killed_save_leaves_the_earlier_model(model, tmp_path):
    path = tmp_path / "m.mixexp"
    model.save(path)
    before = path.read_bytes()
    killed = python(
        "import os, signal, sys, numpy, mixexp\n"
        "model = mixexp.load(sys.argv[1])\n"
        "numpy.save = lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL)\n"
        "model.save(sys.argv[1])",
        path,
    )
    assert killed.returncode == -signal.SIGKILL and path.read_bytes() == before


def test_a_private_file_stays_private(model, tmp_path):
    (tmp_path / "m").touch(0o600)
    model.save(tmp_path / "m")
    assert (tmp_path / "m").stat().st_mode & 0o777 == 0o600


def test_a_large_model_is_not_compressed_and_so_opens(model, tmp_path, monkeypatch):
    for module in (archive, model_file):
        monkeypatch.setattr(module, "MAX_COMPRESSED_BYTES", 1000)
    model.save(tmp_path / "m")
    assert mixexp.load(tmp_path / "m").effects == model.effects
    monkeypatch.setattr(archive, "MAX_BYTES", 1000)
    with pytest.raises(mixexp.InputError, match="over the limit"):
        model.save(tmp_path / "m")


def declaring(shape):
    buffer = io.BytesIO()
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(buffer, header)
    return buffer.getvalue()


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is read from /proc")
def test_files_that_claim_too_much_are_refused_within_50_mb(model, tmp_path):
    bomb, liar, *shapes = (tmp_path / name for name in ("bomb", "liar", "long", "empty"))
    with (
        zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed,
        packed.open("model.json", "w") as member,
    ):
        for _ in range(200):
            member.write(b" " * 2**20)
    liar.write_bytes(bomb.read_bytes().replace(struct.pack("<I", 200 * 2**20), b"\x10\0\0\0"))
    for path, shape in zip(shapes, [(10**8, 100), (10**15, 0)]):
        model.save(path)
        rewrite(path, "training/inputs.npy", lambda _, shape=shape: declaring(shape), sealed=True)
    result = python(
        "import resource, sys, mixexp\n"
        "used = int(open('/proc/self/statm').read().split()[0]) * resource.getpagesize()\n"
        "resource.setrlimit(resource.RLIMIT_AS, (used + 50 * 2**20,) * 2)\n"
        "for path in sys.argv[1:]:\n"
        "    try: mixexp.load(path)\n"
        "    except mixexp.InputError as error: print(error)",
        *(bomb, liar, *shapes),
    )
    first, *others = result.stdout.splitlines()
    assert "would unpack to 200 MB" in first
    assert ["is damaged" in line for line in others] == [True] * 3
