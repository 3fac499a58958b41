"""The columns of answers that a model gives for a table."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from c45jit.data import Dataset
from c45jit.data.columns import Array
from c45jit.data.model_cases import unlabelled_cases
from c45jit.errors import OptionError
from c45jit.model_base import BaseModel

LABEL_COLUMN = "prediction"


class AnswerColumns:
    """A model or a rule set, and which answers are wanted from it.

    Attributes
    ----------
    names
        The columns of answers. The first is the label.
    needed
        The attributes that the model tests.
    """

    def __init__(
        self, model: BaseModel, proba: bool, intervals: bool, leaf: bool, pruned: bool
    ) -> None:
        self.model, self._proba, self._leaf = model.chosen(pruned), proba, leaf
        self._asked = self.model.as_tree("intervals") if intervals else None
        self.needed: list[int] = self.model.predictor().tested
        kinds = ["proba"] * proba + ["certainty", "low", "high"] * intervals
        self.names = [
            LABEL_COLUMN,
            *(f"{kind}_{label}" for kind in kinds for label in model.schema.classes),
            *[model._end_noun] * leaf,
        ]
        if len(set(self.names)) < len(self.names):
            raise OptionError("Two classes print alike, so they cannot name columns. Rename one.")

    @cached_property
    def labels(self) -> pl.Series:
        """The classes with their own type, or as text if they have no one type."""
        classes = self.model.schema.classes
        labels = pl.Series(LABEL_COLUMN, classes, strict=False)
        if labels.dtype.is_nested() or labels.dtype.is_object() or labels.has_nulls():
            labels = pl.Series(LABEL_COLUMN, list(map(str, classes)))
        if labels.dtype == pl.String:
            return labels.cast(pl.Enum(labels.unique(maintain_order=True)))
        return labels

    def refuse_clashes(self, names: Iterable[str]) -> None:
        """Raise if an input column would stand beside an answer of the same name."""
        for name in sorted(set(names) & set(self.names)):
            raise OptionError(
                f'The input has a column "{name}", as the answers do. Rename it or leave it out.'
            )

    def answers(self, table: Any) -> list[Array]:
        """An array for each of `names`. The first holds indices into the classes."""
        model, cases = self.model, self._as_cases(table)
        columns: list[Array] = [model.predict_indices(cases)]
        if self._proba:
            columns += list(model.predict_proba(cases).T)
        if self._asked:
            columns += [each for part in self._asked.predict_intervals(cases) for each in part.T]
        if self._leaf:
            columns.append(model.ends(cases))
        return columns

    def no_answers(self) -> list[Array]:
        """The answers for no rows, which show their types."""
        n_floats = len(self.names) - 1 - self._leaf
        whole = np.empty(0, np.int64)
        return [whole, *[np.empty(0)] * n_floats, *[whole] * self._leaf]

    def frame(self, answers: Sequence[Array]) -> pl.DataFrame:
        """The answers as a polars frame."""
        columns = [self.labels.gather(answers[0]), *answers[1:]]
        return pl.DataFrame(dict(zip(self.names, columns, strict=True)))

    def _as_cases(self, table: Any) -> Dataset:
        """The table's text as codes, so that several kinds of answer share that work."""
        if isinstance(table, Dataset):
            return table
        schema, sources = self.model.schema.unmerged, self.model.schema.sources(self.needed)
        return unlabelled_cases(table, schema, sources)
