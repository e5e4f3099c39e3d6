"""Each method is a module with some of `predict`, `log_masses` and `derivatives`."""

from importlib import import_module
from types import ModuleType

LABELS = {
    "ols": "OLS",
    "glm": "GLM",
    "gwr": "GWR",
    "mgwr": "MGWR",
    "kriging": "Kriging",
    "gpsvc": "GP-SVC",
    "gpboost": "GPBoost",
    "bart": "BART",
    "forest": "Forest",
    "ours": "Ours",
    "variational": "Ours, variational",
    "treed": "Ours, treed",
}
OURS = ("ours", "variational")
NAMES = tuple(LABELS)


def load(name: str) -> ModuleType:
    """Imported on demand, so that no method's libraries count towards another's memory."""
    return import_module(f"{__name__}.{name}")
