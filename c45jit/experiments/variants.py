"""Cross-validating variants of one data set, each against the data as it is."""

from collections.abc import Mapping
from typing import Any

from c45jit.data import Dataset
from c45jit.experiments import statistics
from c45jit.experiments.methods import one_method
from c45jit.experiments.result_table import ResultTable, number, p_value
from c45jit.experiments.runner import UNNAMED, RunOptions, Subject, run
from c45jit.experiments.scores import Scores
from c45jit.experiments.worker import Change
from c45jit.kernels.common.dtypes import Floats

_NOTE = "± is a 95% interval, and p is the corrected resampled t-test's, for each row on its own."


def score_variants(
    data: Dataset, changes: Mapping[str, Change], running: RunOptions, options: Mapping[str, Any]
) -> Scores:
    """The scores of the data, and then of each variant. The labels stay, and so do the folds."""
    variants = [Subject(name, data, change) for name, change in changes.items()]
    subjects = [Subject(UNNAMED, data), *variants]
    return run(subjects, [one_method(options)], running).complete()


def changes_in_error(scores: Scores) -> dict[str, Floats]:
    """Each variant's error, how much more that is than the data's, and the test of that."""
    errors, folds = scores["error"][:, 0], scores.folding.folds
    differences = errors[1:] - errors[0]
    return {
        "error": errors[1:].mean(axis=1),
        "error_change": differences.mean(axis=1),
        "margin": statistics.margin(differences, folds),
        "p": statistics.corrected_t_test(differences, folds)[1],
    }


def table(title: str, columns: Mapping[str, Any], summary: Any, scores: Scores) -> ResultTable:
    """Some columns of text by their headings, and then the change in each row of the summary."""
    intervals = summary.select("error_change", "margin").rows()
    changes = [number("error", change, margin, "+") for change, margin in intervals]
    rows = list(zip(*columns.values(), changes, map(p_value, summary["p"]), strict=True))
    error, size = (number(name, scores[name][0].mean()) for name in ("error", "size"))
    note = f"With the data as it is, the error is {error}% and the size {size}.\n{_NOTE}"
    return ResultTable(title, [*columns, "Change in error %", "p"], rows, note)
