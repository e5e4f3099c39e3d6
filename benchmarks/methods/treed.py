"""mixexp's treed GLM, with its default settings."""

from functools import partial

from . import ours

predict = partial(ours.predict, engine="treed")
log_masses = partial(ours.log_masses, engine="treed")
