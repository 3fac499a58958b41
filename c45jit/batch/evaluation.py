"""How a model's predictions compare with the true labels."""

import os
import warnings
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from c45jit.data import Dataset
from c45jit.data.cell_matching import match_labels
from c45jit.data.column_matching import columns_by_name
from c45jit.data.column_types import describe_target, describe_weights
from c45jit.data.columns import UNSEEN, Coded, ColumnError, Numbers, renamed
from c45jit.data.table import Table, open_table
from c45jit.errors import DataError, first_few
from c45jit.kernels.common.dtypes import Floats, Longs
from c45jit.loader import as_model
from c45jit.model_base import BaseModel
from c45jit.schema import Schema


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The weight of each pair of a true and a predicted class that occurs.

    Without case weights, a weight is a number of rows.

    Attributes
    ----------
    classes
        The model's classes, then any that only the data has.
    actual, predicted
        Each pair's indices into `classes`.
    weights
        Each pair's weight.
    """

    classes: tuple[Hashable, ...]
    actual: Longs
    predicted: Longs
    weights: Floats

    @property
    def total(self) -> float:
        """The weight of all the cases."""
        return float(self.weights.sum())

    @property
    def errors(self) -> float:
        """The weight of the misclassified cases."""
        return float(self.weights[self.actual != self.predicted].sum())

    @property
    def error_rate(self) -> float:
        """The misclassified share of the weight, or NaN if there are no cases."""
        return self.errors / self.total if self.total else float("nan")

    @property
    def confusion(self) -> Floats:
        """The confusion matrix, with a row per true class and a column per predicted class."""
        matrix = np.zeros((len(self.classes), len(self.classes)))
        matrix[self.actual, self.predicted] = self.weights
        return matrix

    @property
    def support(self) -> Floats:
        """The weight of each true class."""
        return self._by_class(self.actual, self.weights)

    @property
    def precision(self) -> Floats:
        """For each class, the share of its predictions that are right; NaN if there are none."""
        return self._right_out_of(self._by_class(self.predicted, self.weights))

    @property
    def recall(self) -> Floats:
        """For each class, the share of its cases that are found; NaN if there are none."""
        return self._right_out_of(self.support)

    def _by_class(self, indices: Longs, weights: Floats) -> Floats:
        return np.bincount(indices, weights, len(self.classes)).astype(np.float64)

    def _right_out_of(self, totals: Floats) -> Floats:
        right = self._by_class(self.actual, self.weights * (self.actual == self.predicted))
        with np.errstate(invalid="ignore"):
            return right / totals


def count_unseen(cases: Dataset) -> dict[str, int]:
    """For each column that has any, the cells whose value the schema does not list."""
    counts = {
        attribute.name: int(np.count_nonzero(codes == UNSEEN))
        for attribute, codes in zip(cases.schema.attributes, cases.columns, strict=True)
        if attribute.kind == "nominal" and codes is not None
    }
    return {name: count for name, count in counts.items() if count}


def evaluate(
    model: BaseModel, data: Any, pruned: bool = True, *, n_jobs: int | None = None
) -> Evaluation:
    """Classify labelled cases, and tally the results.

    Parameters
    ----------
    model
        The model, the rule set or the fitted estimator to score.
    data
        The cases: a Dataset, a file, or a table that includes the target. Labels are matched with
        the model's classes by meaning. The weight column of training counts if it is there.
    pruned
        Whether to use the pruned tree.
    n_jobs
        The number of threads.
    """
    model = as_model(model)
    table, data = _as_cases(data, model.schema)
    if data.labels is None:
        raise DataError(
            f'The cases have no labels to compare with. Add the column "{model.schema.target}".'
        )
    known, labels = model.schema.classes, data.schema.classes
    indices = match_labels(labels, known)
    new = (indices == UNSEEN).nonzero()[0]
    indices[new] = len(known) + np.arange(len(new))
    classes = (*known, *(labels[index] for index in new))
    row_starts = indices * len(classes)
    cells = row_starts[data.labels] + model.chosen(pruned).predict_indices(table, n_jobs=n_jobs)
    if len(classes) ** 2 <= len(cells):
        pairs = np.arange(len(classes) ** 2)
    else:
        # With very many classes, the whole matrix could outgrow the data.
        pairs, cells = np.unique(cells, return_inverse=True)
    weights = np.bincount(cells, data.weights, len(pairs)).astype(np.float64)
    actual, predicted = np.divmod(pairs[weights > 0], len(classes))
    _check_labels(classes, len(known), actual)
    return Evaluation(classes, actual, predicted, weights[weights > 0])


def _as_cases(data: Any, schema: Schema) -> tuple[Any, Dataset]:
    """What to predict from, and a Dataset of the labels and the weights."""
    if isinstance(data, str | os.PathLike):
        from c45jit.io.reader import read

        data = read(data, schema=schema)
    elif not isinstance(data, Dataset):
        return _split_table(open_table(data), schema)
    cases: Dataset = data
    if cases.weights is None and schema.named and schema.weight in cases.schema.names:
        index = cases.schema.names.index(schema.weight)
        if cases.schema.attributes[index].kind == "continuous":
            column: Any = cases.columns[index]
            return cases, cases.with_weights(describe_weights(Numbers(column)))
    return cases, cases


def _split_table(table: Table, schema: Schema) -> tuple[Table, Dataset]:
    names = table.names or ()
    _, target = columns_by_name(names, schema.unmerged, None, ())
    if target is None:
        raise DataError(
            f'The table has no column "{schema.target}" of labels. Give '
            "Dataset.from_frame(table, target) or Dataset.from_arrays(X, y)."
        )
    weights, name = None, names[target]
    try:
        column = table.column(target)
        if isinstance(column, Coded):
            marked = {"", "?", *schema.unknown}.difference(schema.classes)
            column = renamed(column, [None if each in marked else each for each in column.values])
        classes, labels = describe_target(name, column)
        if schema.named and schema.weight in names:
            name = str(schema.weight)
            weights = describe_weights(table.column(names.index(name)))
    except ColumnError as error:
        raise error.about(name) from None
    if n_missing := np.count_nonzero(labels < 0):
        message = (
            f'{n_missing:,} of {len(labels):,} rows have no "{schema.target}", and do not count.'
        )
        warnings.warn(message, stacklevel=4)
        weights = (labels >= 0) * (1.0 if weights is None else weights)
    rest = [position for position in range(len(names)) if position != target]
    return (
        Table(table.n_rows, len(rest), [names[i] for i in rest], lambda i: table.column(rest[i])),
        Dataset(Schema((), classes), (), np.maximum(labels, 0) if classes else None, weights),
    )


def _check_labels(classes: tuple[Hashable, ...], n_known: int, actual: Longs) -> None:
    """Every case of a class that the model lacks is an error, which may be one of spelling."""
    strange = [classes[index] for index in np.unique(actual[actual >= n_known])]
    if not strange:
        return
    theirs, ours = first_few(strange, repr, 5), first_few(classes[:n_known], repr, 5)
    if actual.min() >= n_known:
        raise DataError(
            f"None of the labels ({theirs}) is a class of the model ({ours}). Check that the "
            "target is the right column, and that they are spelt alike."
        )
    warnings.warn(
        f"The cases labelled {theirs} all count as errors: the model's classes are {ours}.",
        stacklevel=3,
    )
