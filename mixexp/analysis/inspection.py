"""What reading some rows shows, before anything is predicted for them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..data.reader import Reader
from ..data.training import LeftOut


@dataclass(frozen=True)
class Inspection:
    notes: tuple[str, ...]
    rows: int
    unpredictable: int
    first: LeftOut | None  # of those that cannot be predicted

    @classmethod
    def of(cls, reader: Reader, data: Any) -> Inspection:
        reading, first = reader.read(data), None
        table, values = reading.table, reading.values
        lost = np.flatnonzero(~values.predictable).tolist()
        for row in lost[:1]:
            reason = "; ".join(reader.schema.faults(table, values, row))
            first = LeftOut(row, table.label(row), reason)
        return cls(tuple(reader.findings.notes), len(values), len(lost), first)
