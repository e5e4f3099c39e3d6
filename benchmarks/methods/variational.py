"""mixexp's variational engine, with its default settings."""

from functools import partial

from . import ours

fit = partial(ours.fit, engine="variational")
predict = partial(ours.predict, engine="variational")
