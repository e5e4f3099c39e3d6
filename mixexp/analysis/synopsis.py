"""What a shared model keeps in place of its fitted rows. docs/model-file.md lists all of it."""

from __future__ import annotations

from dataclasses import dataclass

from ..data.basis import UserBasis
from ..data.encoding import Encoding
from ..data.extent import Extent
from .support import Support
from .tree import Split


@dataclass(frozen=True)
class Synopsis:
    encoding: Encoding
    warnings: tuple[str, ...]
    rows_used: int
    rows_left_out: int
    # These two are of the whole model, and then of each class.
    r_squared: tuple[float, ...]
    target_sd: tuple[float, ...]
    fingerprint: str  # for a validation to match
    support: Support
    extent: Extent
    splits: list[Split] | None  # of a variational fit's best tree
    basis: UserBasis | None = None
