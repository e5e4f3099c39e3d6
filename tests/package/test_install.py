"""`mixexp` as pip installs it into an empty environment, far from the checkout."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scripts.machine import ROOT

USE = """
import json, sys
import geopandas, mixexp
from mixexp.plots.boxplots import area_figure

areas = geopandas.read_file(sys.argv[1])
model = mixexp.fit(areas, "PctBach", ["PctFB", "PctRural", "PctPov"], chains=1, preview=True)
area_figure(model.explain(areas, row=0)).savefig("boxplots.png")
agreement = areas.assign(**model.predict(areas))[["PctBach", "pred_mean"]].corr().iloc[0, 1]
print(json.dumps({"file": mixexp.__file__, "agreement": agreement}))
"""


def wheel(folder):
    """Built from the source distribution, so that one is tried too."""
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True)
    [built] = folder.glob("mixexp-*-py3-none-any.whl")
    return built


def git_url(folder):
    """This installs the last commit."""
    if not (shutil.which("git") and (ROOT / ".git").exists()):
        pytest.skip("needs git, and a clone")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_it_brings_its_dependencies_and_fits_a_geodataframe(source, tmp_path):
    venv = tmp_path / "venv"
    python = venv / "bin" / "python"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--no-compile"]
    subprocess.run([*pip, source(tmp_path)], cwd=tmp_path, check=True)
    sample = shutil.copy(ROOT / "resources" / "sample" / "georgia.gpkg", tmp_path)
    seen = json.loads(subprocess.check_output([python, "-I", "-c", USE, sample], cwd=tmp_path))
    assert seen["agreement"] > 0.7 and (tmp_path / "boxplots.png").stat().st_size > 10_000

    installed = Path(seen["file"]).parent
    assert venv in installed.parents
    [record] = installed.parent.glob("mixexp-*.dist-info/RECORD")
    folders = {line.split("/")[0] for line in record.read_text("utf-8").splitlines()}
    assert folders == {"mixexp", record.parent.name}
    shutil.rmtree(venv)  # pytest would keep some 400 MB of it
