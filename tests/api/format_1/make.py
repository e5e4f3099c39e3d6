"""How the files beside this were made. Once a release has read them, never make them again.

python -m tests.api.format_1.make
"""

import json
from pathlib import Path

import numpy as np

import mixexp
from tests.api.samples import FAMILIES, outcomes

FOLDER = Path(__file__).parent
ASKED = 4  # rows
KINDS = {  # the target, and the options
    "blend": ("level", {"weights": "people"}),
    "switch": ("level", {"mixing": "switch", "spatial_field": False}),
    "variational": ("level", {"engine": "variational", "weights": "people"}),
    "variational-binomial": ("flooded", {"engine": "variational", "family": "binomial"}),
    **{
        FAMILIES[target]["family"]: (target, {**FAMILIES[target], "spatial_field": False})
        for target in ("ill", "visits", "grade")
    },
}


def answers(model, rows):
    return {
        "pred_mean": model.predict(rows)["pred_mean"],
        "pred_hi": model.predict(rows)["pred_hi"],
        "log_density": model.log_density(rows),
        "derivatives": model.derivatives(rows)["median"],
    }


if __name__ == "__main__":
    data = outcomes(60)
    data["kind"] = np.array(["town", "côte", "town"] * 20)
    data["level"] = (2 * np.abs(data["a"] - 20) + data["b"] + data["flooded"]).round(2)
    data["a"][-1] = np.nan
    data["east"], data["north"] = data["east"] / 1e5 - 6, data["north"] / 1e5 + 50
    rows = {name: column[:ASKED].tolist() for name, column in data.items()}
    common = {"coords": ("east", "north"), "crs": "EPSG:4326", "chains": 1, "max_sweeps": 20}
    expected = {}
    for kind, (target, options) in KINDS.items():
        priors = mixexp.Priors(max_experts=2)
        model = mixexp.fit(data, target, ["a", "kind"], priors=priors, **common, **options)
        model.save(FOLDER / f"{kind}.mixexp")
        expected[kind] = {name: value.tolist() for name, value in answers(model, rows).items()}
    (FOLDER / "expected.json").write_text(json.dumps({"rows": rows, "answers": expected}) + "\n")
