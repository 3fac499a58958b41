"""Cross-validating a grid of confidence and min_cases."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from c45jit.data import Dataset
from c45jit.display.pictures.drawing import Drawing
from c45jit.experiments import plots
from c45jit.experiments.folds import Folding
from c45jit.experiments.methods import combine, one_method
from c45jit.experiments.result import Result
from c45jit.experiments.result_table import ResultTable, number
from c45jit.experiments.runner import UNNAMED, RunOptions, Subject, run
from c45jit.io.atomic_files import StrPath
from c45jit.kernels.common.dtypes import Floats
from c45jit.kernels.common.tolerance import leeway

if TYPE_CHECKING:
    import polars as pl

CONFIDENCES = (0.01, 0.05, 0.1, 0.15, 0.25, 0.5)
MIN_CASES = (1, 2, 5, 10, 20, 50)


def sweep(
    data: Dataset,
    *,
    confidence: float | Iterable[float] = CONFIDENCES,
    min_cases: float | Iterable[float] = MIN_CASES,
    folds: int = 10,
    repeats: int = 1,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    results: StrPath | None = None,
    progress: bool = True,
    **options: Any,
) -> "Sweep":
    """Find the confidence and min_cases of least cross-validated error.

    Parameters
    ----------
    data
        Labelled cases.
    confidence, min_cases
        The values to try. Every pair is.
    folds, repeats, random_state, n_jobs, results, progress
        As for `compare`.
    **options
        The other options of `train`.
    """
    one_method(options)
    methods = combine({**options, "confidence": confidence, "min_cases": min_cases})
    methods.sort(key=lambda method: (method.options.min_cases, method.options.confidence))
    running = RunOptions(Folding.of(folds, repeats, random_state), n_jobs, results, progress)
    return Sweep(run([Subject(UNNAMED, data)], methods, running).complete())


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Result):
    """What `sweep` found. Train with it as ``c45jit.train(data, **result.smallest)``."""

    title = "Sweep of confidence and min_cases"
    _findings = ("best", "smallest", "summary")

    @property
    def best(self) -> dict[str, float]:
        """The setting of least error; the one with the smallest trees on ties."""
        return self._setting(self._best)

    @property
    def smallest(self) -> dict[str, float]:
        """The setting with the smallest trees among those within a standard error of the best."""
        return self._setting(self._smallest)

    @cached_property
    def summary(self) -> "pl.DataFrame":
        """A row for each setting: its error, the standard error of that, and its size."""
        import polars as pl

        settings = map(self._setting, range(len(self._errors)))
        frame = pl.DataFrame(list(settings), infer_schema_length=None)
        return frame.with_columns(
            error=self._errors, standard_error=self._standard_errors, size=self._sizes
        )

    def tables(self) -> list[ResultTable]:
        rows = [
            [
                name,
                *(f"{value:g}" for value in self._setting(i).values()),
                *(number("error", each[i]) for each in (self._errors, self._standard_errors)),
                number("size", self._sizes[i]),
            ]
            for name, i in self._choices.items()
        ]
        header = ["", "confidence", "min_cases", "Error %", "Standard error", "Size"]
        note = "These errors are optimistic, since the same folds chose the settings."
        min_cases, confidences = self._axes
        cells = [
            f"{number('error', error)} ({size:,.0f})"
            for error, size in zip(self._errors, self._sizes, strict=True)
        ]
        grid = np.column_stack([min_cases, np.reshape(cells, (len(min_cases), -1))]).tolist()
        return [
            ResultTable("Settings to choose", header, rows, note),
            ResultTable("Error % (size), by confidence", ["min_cases", *confidences], grid),
        ]

    def plots(self) -> dict[str, Drawing]:
        """``"heat_map"``."""
        rows, columns = self._axes
        errors, sizes = (each.reshape(len(rows), -1) for each in (self._errors, self._sizes))
        marks = {name: divmod(i, len(columns)) for name, i in self._choices.items()}
        return {"heat_map": plots.heat_map(rows, columns, 100 * errors, sizes, marks)}

    def _setting(self, index: int) -> dict[str, float]:
        options = self.scores.methods[index].options
        return {"confidence": options.confidence, "min_cases": options.min_cases}

    @property
    def _axes(self) -> tuple[list[str], list[str]]:
        settings = [method.options for method in self.scores.methods]
        return (
            [f"{value:g}" for value in dict.fromkeys(each.min_cases for each in settings)],
            [f"{value:g}" for value in dict.fromkeys(each.confidence for each in settings)],
        )

    @property
    def _errors(self) -> Floats:
        return np.asarray(self.scores["error"][0].mean(axis=1))

    @property
    def _sizes(self) -> Floats:
        return np.asarray(self.scores["size"][0].mean(axis=1))

    @property
    def _standard_errors(self) -> Floats:
        # Those of one cross-validation: repeats bring no new cases, so they must not shrink it.
        deviations = self.scores["error"][0].std(axis=1, ddof=1)
        return np.asarray(deviations / np.sqrt(self.scores.folding.folds))

    @property
    def _best(self) -> int:
        return self._smallest_within(self._errors.min())

    @property
    def _smallest(self) -> int:
        return self._smallest_within((self._errors + self._standard_errors)[self._best])

    @property
    def _choices(self) -> dict[str, int]:
        return {"Best": self._best, "Smallest within one standard error": self._smallest}

    def _smallest_within(self, limit: float) -> int:
        sizes = np.where(self._errors <= limit + leeway(limit), self._sizes, np.inf)
        return int(np.lexsort((self._errors, sizes))[0])
