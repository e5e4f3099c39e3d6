"""How the files beside this were made. Once a release has read them, never make them again.

python -m tests.api.format_2.make
"""

import json
from pathlib import Path

import numpy as np

import mixexp
from tests.api.format_1.make import ASKED, answers
from tests.api.samples import PLACES, outcomes

FOLDER = Path(__file__).parent
KINDS = {  # the target, and the options
    "continuous": ("level", {"margin": "se", "censored": (None, 12), "groups": "ward"}),
    "positive": ("amount", {"family": "positive", "weights": "people", "spatial_field": False}),
    "count": ("visits", {"family": "count", "exposure": "people", "censored": (1, None)}),
}


if __name__ == "__main__":
    data, rng = outcomes(60), np.random.default_rng(0)
    data["ward"], data["se"] = np.array(list("pqrstu") * 10), rng.uniform(0.3, 1, 60).round(2)
    data["level"] = (np.abs(data["a"] - 20) + rng.lognormal(1.5, 0.5, 60)).round(2)
    data["amount"] = data["level"] * (rng.random(60) < 0.9)
    rows = {name: column[:ASKED].tolist() for name, column in data.items()}
    common = {"chains": 1, "max_sweeps": 20, "priors": mixexp.Priors(max_experts=2), **PLACES}
    expected = {}
    for kind, (target, options) in KINDS.items():
        model = mixexp.fit(data, target, ["a"], **common, **options)
        model.save(FOLDER / f"{kind}.mixexp")
        model.share(FOLDER / f"{kind}-shared.mixexp")
        for name in (kind, f"{kind}-shared"):
            found = answers(mixexp.load(FOLDER / f"{name}.mixexp"), rows)
            expected[name] = {key: value.tolist() for key, value in found.items()}
    (FOLDER / "expected.json").write_text(json.dumps({"rows": rows, "answers": expected}) + "\n")
