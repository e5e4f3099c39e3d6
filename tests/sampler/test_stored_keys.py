"""The names of a run's arrays are part of the model file's format."""

import numpy as np
import pytest

from benchmarks.generative import draw_rows
from mixexp.engines import large, rjmcmc, variational
from mixexp.protocol import Rows
from mixexp.runtime.control import Control
from mixexp.spec.settings import Settings

SHARED = "centres sharpness spreads coefficients field amplitude decay"
SHARED += " smooths smooth_size smooth_balance"
NOISE = "levels noise_trend log_variance"
AMOUNTS = "noise_level lower_shape upper_shape noise_slope luck zero_level zero_slope zero_size"
DRAWN = f"{SHARED} experts log_likelihood"
STATE = f"{SHARED} {NOISE} departures leaps step_size paced_masses"
FIELD = {"basis": "sites loadings offsets log_eigenvalues"}
TERMS = {**FIELD, "smooths": f"{FIELD['basis']} smoothed harmonics squashed"}
LINK = {**TERMS, "link": "centres spread reference single_trials overdispersed"}
CHAINS = {
    "continuous": {
        "noise": "typical_error piled",
        **TERMS,
        "draws0": f"{DRAWN} {NOISE} degrees size_share skew",
        "chain0.blend0": f"{STATE} degrees size_share skew tail_weights rungs shifts",
    },
    "count": {
        **TERMS,
        "link": f"{LINK['link']} zeros_prior",
        "draws0": f"{DRAWN} dispersion extra_zeros",
        "chain0.blend0": f"{STATE} dispersion extra_zeros anchor tethers",
    },
    "positive": {
        **TERMS,
        "link": f"{LINK['link']} zeros typical_error",
        "draws0": f"{DRAWN} {AMOUNTS}",
        "chain0.blend0": f"{STATE} {AMOUNTS} anchor tethers",
    },
    "binomial": {**LINK, "draws0": DRAWN, "chain0.blend0": STATE},
    "classes": {
        **LINK,
        **dict.fromkeys(["draws0", "draws1"], DRAWN),
        **dict.fromkeys(["chain0.blend0", "chain0.blend1"], STATE),
    },
}
TREES = {
    **FIELD,
    "run": "size_share sweeps patience",
    "draws": "experts bound depths gates coefficients log_variances discrepancy",
    "best": "depths bound probability rows columns gates gate_centres extremes coefficients "
    "shares means noise",
    "convergence": "settled overlap bound_gap trees",
    "scored": "leaves depths bounds",
}


def stored(module, **settings):
    """The keys, but for those that are named after moves."""
    rows = draw_rows(30, 1, np.random.default_rng(0))
    target = np.arange(30.0) % (2 if settings.get("family") == "binomial" else 3)
    rows, chosen = (
        Rows(rows.inputs, rows.places, np.ones(30)),
        Settings(chains=1, preview=True, **settings),
    )
    keys = module.sample(rows, target, chosen, Control()).to_arrays()
    return {
        k for k in keys if not k.startswith(("chain0.proposed.", "chain0.accepted.", "acceptance."))
    }


def spelled(groups):
    return {f"{group}.{name}" for group, names in groups.items() for name in names.split()}


@pytest.mark.parametrize("family", CHAINS)
def test_the_keys_of_a_run_of_chains(family):
    assert stored(rjmcmc, family=family) == {"counts", "convergence", *spelled(CHAINS[family])}


def test_the_keys_of_a_variational_run():
    assert stored(variational, engine="variational") == spelled(TREES)


def test_the_keys_of_a_large_layers_run():
    drawn = DRAWN.replace("field amplitude decay", "fine fine_steps fine_sds fine_averages")
    groups = {
        "fine": "nodes counts layers",
        "smooths": TERMS["smooths"],
        "noise": CHAINS["continuous"]["noise"],
        "draws0": f"{drawn} {NOISE} degrees size_share skew",
    }
    assert stored(large, engine="large") == {"counts", "convergence", *spelled(groups)}
