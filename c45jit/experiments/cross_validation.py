"""Cross-validating one method, with its sizes and errors before and after pruning."""

from dataclasses import dataclass
from typing import Any

from c45jit.data import Dataset
from c45jit.experiments import statistics
from c45jit.experiments.folds import Folding
from c45jit.experiments.methods import one_method
from c45jit.experiments.result import Result
from c45jit.experiments.result_table import ResultTable, number
from c45jit.experiments.runner import UNNAMED, RunOptions, Subject, run
from c45jit.io.atomic_files import StrPath

_COLUMNS = {
    "unpruned_size": "Size before",
    "unpruned_training_error": "Train % before",
    "unpruned_error": "Test % before",
    "size": "Size after",
    "training_error": "Train % after",
    "error": "Test % after",
    "estimate": "Estimate %",
}
_MOST_ROWS = 30


def cv(
    data: Dataset,
    *,
    folds: int = 10,
    repeats: int = 1,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    results: StrPath | None = None,
    progress: bool = True,
    **options: Any,
) -> "CrossValidation":
    """Estimate the error of a tree on unseen cases, by stratified cross-validation.

    Parameters
    ----------
    data
        Labelled cases.
    folds, repeats, random_state, n_jobs, results, progress
        As for `compare`.
    **options
        The options of `train`.
    """
    running = RunOptions(Folding.of(folds, repeats, random_state), n_jobs, results, progress)
    scores = run([Subject(UNNAMED, data)], [one_method(options)], running, is_detailed=True)
    return CrossValidation(scores.complete())


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Result):
    """What `cv` found. Its `folds` also have the unpruned trees' scores, and training errors."""

    title = "Cross-validation"
    _findings = ("means",)

    @property
    def means(self) -> dict[str, float]:
        """The mean of each measure over the folds."""
        scores = self.scores
        return {name: float(statistics.mean(scores[name][0, 0])) for name in scores.measures}

    def tables(self) -> list[ResultTable]:
        scores, folding = self.scores, self.scores.folding
        grouping, shape = "Fold", (folding.folds, 1)
        if folding.repeats > 1:
            grouping, shape = "Repeat", (folding.repeats, folding.folds)
        labels = [str(i + 1) for i in range(shape[0] if shape[0] <= _MOST_ROWS else 0)]
        columns = [[*labels, "Mean", "±"]]
        for name in _COLUMNS:
            values, unit = scores[name][0, 0], "size" if name.endswith("size") else "error"
            parts = values.reshape(shape).mean(axis=1)[: len(labels)]
            totals = values.mean(), statistics.margin(values, folding.folds)
            columns.append([number(unit, value) for value in (*parts, *totals)])
        title = f"Sizes and errors before and after pruning: {scores.methods[0].name}"
        rows = list(zip(*columns, strict=True))
        return [ResultTable(title, [grouping, *_COLUMNS.values()], rows, "± is a 95% interval.")]
