"""The part of an unconverged fit's verdict that is worked out once, and kept with the model."""

from __future__ import annotations

from collections.abc import Mapping

from ..analysis.posterior import Posterior
from ..analysis.unsettled import examine
from ..data.training import Training
from ..engines import engine_of
from ..engines.base import Run
from ..engines.diagnostics import ChainDiagnostics, Outlook
from ..runtime.control import Control
from ..spec.settings import Settings
from ..wording.unsettled import outlook


def outlook_of(
    training: Training, settings: Settings, run: Run, misfits: Mapping[str, str], control: Control
) -> Outlook | None:
    """For chains that have not converged. A variational fit's chains share their trees, so their
    disagreement would understate its error."""
    diagnostics = engine_of(settings).diagnose(run)
    if (
        not isinstance(diagnostics, ChainDiagnostics)
        or diagnostics.converged
        or diagnostics.preview
    ):
        return None
    found = examine(Posterior(run.draws, training.encoding), training, control)
    return outlook(found, diagnostics.with_checks(misfits), training, settings)
