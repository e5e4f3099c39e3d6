"""The variational engine: Bishop's hierarchical mixture of experts."""

from ...spec.option import tr
from ..base import Engine, Method
from .diagnostics import TreeDiagnostics
from .run import Run
from .sampler import sample
from .scope import check

TREE = Method(
    "variational",
    "switch",
    tr("Variational tree"),
    tr(
        "Choose this to see the experts as a tree of questions, for a continuous or yes-or-no "
        "target, when approximate intervals will do."
    ),
    "switching in a tree, and fitted by a variational approximation",
)
ENGINE = Engine(
    tr("Variational tree (approximate)"),
    (TREE,),
    sample,
    Run.from_arrays,
    TreeDiagnostics.of,
    check,
    fixed={"gates": "logistic", "spatial_field": False},
    short_folds=False,  # a sweep over trees is one cheap proposal
)
