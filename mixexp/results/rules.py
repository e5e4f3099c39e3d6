"""A treed fit's best tree, to draw, to read and to map."""

from __future__ import annotations

import numpy as np

from ..analysis.state import State
from ..analysis.tree import Split
from ..data.schema import Values
from ..engines.treed.draws import leaf_of
from ..engines.treed.run import Run
from ..engines.treed.variables import asked
from ..engines.variational.trees import from_depths, turns
from ..protocol import Array
from ..wording import rules as words


class Rules:
    """Leaves are numbered from 1, from the root down, with no before yes."""

    noun, caption = "Rule", ""

    def __init__(self, state: State, run: Run) -> None:
        self._encoding, self._best = encoding, best = state.posterior.encoding, run.best_tree
        self._asked = [words.condition(best, n, encoding) for n in range(len(best.cuts))]
        self.probability, self.shares = best.probability, best.shares.copy()
        self.depths: tuple[int, ...] = tuple(best.depths.tolist())
        self.splits = [Split(each.question, [], 1) for each in self._asked]
        self.leaves = [words.level(best, leaf, encoding) for leaf in range(len(self.depths))]
        ways = [
            [(each, turn > 0) for each, turn in zip(self._asked, way) if turn]
            for way in turns(from_depths(self.depths)).tolist()
        ]
        self.conditions = list(map(words.conditions, ways))
        unit = run.link.spread if run.link else encoding.target.spread
        self.sentences = [
            words.sentence(*parts, words.slopes(best, leaf, ways[leaf], encoding, unit), encoding)
            for leaf, parts in enumerate(zip(self.conditions, self.shares, self.leaves))
        ]
        self.note = words.note(self.probability, self._asked)

    @property
    def lines(self) -> list[str]:
        return [*(f"Rule {n}. {text}" for n, text in enumerate(self.sentences, 1)), self.note]

    def numbers(self, values: Values) -> Array:
        """Each row's rule, or NaN."""
        found, known = np.full(len(values), np.nan), values.predictable
        cuts = np.array([each.cut for each in self._asked])[:, None]
        # A value that is the threshold itself is not above it, whatever standardising does to it.
        answers = self._best.weights @ asked(self._encoding.rows(values[known])) > cuts + 1e-12
        found[known] = leaf_of(self.depths, answers) + 1
        return found

    @property
    def jumps(self) -> str:
        where = "; ".join(dict.fromkeys(split.question[:-1] for split in self.splits))
        return f"Slopes leave out the jumps at the best tree's splits: {where}." * bool(where)

    def applying(self, row: Values) -> str:
        number = int(self.numbers(row)[0])
        said = f"In the best tree, rule {number} applies here: {self.conditions[number - 1]}."
        return said if self.splits else ""


def rules_of(state: State) -> Rules | None:
    return Rules(state, state.run) if isinstance(state.run, Run) else None
