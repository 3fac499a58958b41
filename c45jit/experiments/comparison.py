"""Comparing criteria, pruners and options over data sets."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from c45jit.data import Dataset
from c45jit.display.pictures.drawing import Drawing
from c45jit.errors import C45Error, DataError, OptionError
from c45jit.experiments import plots, statistics
from c45jit.experiments.folds import Folding
from c45jit.experiments.methods import Method, combine
from c45jit.experiments.result import Result
from c45jit.experiments.result_table import (
    BETTER,
    NEITHER,
    TITLES,
    WORSE,
    ResultTable,
    number,
    p_value,
)
from c45jit.experiments.runner import UNNAMED, RunOptions, Subject, run
from c45jit.experiments.scores import Failure
from c45jit.experiments.worker import MEASURES
from c45jit.io.atomic_files import StrPath
from c45jit.kernels.common.dtypes import FloatGrid, Floats

if TYPE_CHECKING:
    import polars as pl

_HIGHER_IS_BETTER = ("balanced_accuracy", "auc")
_METHODS_ACROSS = 6
_MARKS = {1: BETTER, -1: WORSE, 0: NEITHER}
_MARKS_NOTE = (
    "± is a 95% interval. + is better and - worse than {},\n"
    "by the corrected resampled t-test at the 5% level."
)


def compare(
    datasets: Dataset | Mapping[str, Dataset],
    criteria: Any = "c45",
    pruning: Any = "error_based",
    *,
    folds: int = 10,
    repeats: int = 10,
    random_state: int | None = 0,
    baseline: str | None = None,
    metric: str = "error",
    n_jobs: int | None = None,
    results: StrPath | None = None,
    progress: bool = True,
    **options: Any,
) -> "Comparison":
    """Cross-validate every combination of criteria and pruners, and test the differences.

    Parameters
    ----------
    datasets
        A Dataset, or a mapping of names to Datasets.
    criteria, pruning
        Lists of names, names with parameters, or objects.
    folds, repeats
        The number of stratified folds, and how often the cases are dealt anew.
    random_state
        The seed of the folds, and of pruners that make random choices.
    baseline
        The method that the others are tested against, such as ``"c45 + pep"``; by default the
        first.
    metric
        The column of `Comparison.folds` that is tested and ranked.
    n_jobs
        The number of joblib workers; -1 for all. ``joblib.parallel_config`` is honoured.
    results
        A file that keeps scores as they come. Those of the same data, folds, options and code
        are taken from it and not computed again.
    progress
        Whether to show progress in a terminal or a notebook.
    **options
        Other options of `train`. A list of values adds to the combinations.
    """
    if "criterion" in options:
        raise OptionError("compare takes its criteria as a list: criteria=[...].")
    named = datasets if isinstance(datasets, Mapping) else {UNNAMED: datasets}
    if not named or isinstance(datasets, list | tuple):
        raise DataError('Give a Dataset, or a mapping of names to them, such as {"iris": iris}.')
    methods = combine({"criterion": criteria, "pruning": pruning, **options})
    _check_choices(methods, baseline, metric)
    subjects = [Subject(str(name), data) for name, data in named.items()]
    folding = Folding.of(folds, repeats, random_state)
    scores = run(subjects, methods, RunOptions(folding, n_jobs, results, progress))
    has_scores = ~np.isnan(scores["error"][..., 0])
    if not has_scores.any():
        raise C45Error(f"Every method failed. {scores.failures[0].message}")
    return Comparison(scores, baseline or methods[has_scores.sum(axis=0).argmax()].name, metric)


def _check_choices(methods: Any, baseline: str | None, metric: str) -> None:
    names = [method.name for method in methods]
    if baseline is not None and baseline not in names:
        listed = ", ".join(f'"{name}"' for name in names)
        raise OptionError(f'The baseline "{baseline}" is not a method. The methods are {listed}.')
    if metric not in MEASURES:
        raise OptionError(f'There is no metric "{metric}". The choices are {", ".join(MEASURES)}.')


class Friedman(NamedTuple):
    """Friedman's test that all methods rank alike, with Nemenyi's critical difference."""

    statistic: float
    p: float
    critical_difference: float
    n_datasets: int
    n_methods: int


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """What `compare` found. Print it, or write it with `to_html`, `to_latex` or `to_csv`.

    Attributes
    ----------
    baseline, metric
        The method that the others are tested against, and the measure that is tested.
    """

    baseline: str
    metric: str

    title = "Comparison of decision-tree methods"
    _findings = ("baseline", "metric", "summary", "ranking", "friedman", "failures")

    def against(self, baseline: str | None = None, metric: str | None = None) -> "Comparison":
        """The same scores, tested against another baseline or on another measure."""
        _check_choices(self.scores.methods, baseline, metric or self.metric)
        return replace(self, baseline=baseline or self.baseline, metric=metric or self.metric)

    @property
    def methods(self) -> list[str]:
        """The methods' names."""
        return [method.name for method in self.scores.methods]

    @property
    def failures(self) -> tuple[Failure, ...]:
        """The data set, method and message of each failure. Those pairs have no scores."""
        return self.scores.failures

    @cached_property
    def summary(self) -> "pl.DataFrame":
        """A row for each data set and method: the means, the metric's interval, and its t-test."""
        import polars as pl

        subjects, methods = np.nonzero(~np.isnan(self._means["error"]))
        centre, (t, p) = self._means[self.metric], self._t_tests
        grids = self._means | {
            "low": centre - self._margins,
            "high": centre + self._margins,
            "difference": centre - centre[:, [self._base]],
            "t": t,
            "p": p,
        }
        names = {
            "dataset": [self.scores.subjects[i] for i in subjects],
            "method": [self.methods[i] for i in methods],
        }
        columns = {name: grid[subjects, methods] for name, grid in grids.items()}
        return pl.DataFrame(names | columns, nan_to_null=True)

    @cached_property
    def ranking(self) -> "pl.DataFrame":
        """A row for each method: its mean rank, and how it fares against the baseline."""
        import polars as pl

        return pl.DataFrame({"method": self.methods} | self._standings, nan_to_null=True)

    @cached_property
    def friedman(self) -> Friedman | None:
        """None without two data sets and two methods that have scores on all of them."""
        n_datasets, n_methods = self._ranks.shape
        if min(n_datasets, n_methods) < 2:
            return None
        difference = statistics.critical_difference(n_methods, n_datasets)
        return Friedman(*statistics.friedman(self._ranks), difference, n_datasets, n_methods)

    def tables(self) -> list[ResultTable]:
        if len(self.scores.subjects) == 1:
            return [self._dataset_table(0)]
        starts = range(0, len(self.methods), _METHODS_ACROSS)
        return [self._ranking_table(), self._means_table(), *map(self._metric_table, starts)]

    def plots(self) -> dict[str, Drawing]:
        """``"ranks"``, the critical-difference diagram of several data sets, and ``"size"``."""
        found: dict[str, Drawing] = {}
        methods: list[Method] = [self.scores.methods[i] for i in np.flatnonzero(self._complete[1])]
        if self.friedman:
            names, ranks = [method.name for method in methods], self._ranks.mean(axis=0)
            difference = self.friedman.critical_difference
            found["ranks"] = plots.critical_difference(names, ranks, difference)
        if methods:
            sizes, errors = (self._overall(name)[self._complete[1]] for name in ("size", "error"))
            note = "Lower and further left is better."
            if len(self.scores.subjects) > 1:
                note += " Over the data sets: the mean error, and the geometric mean of the size."
            parts = [method.parts for method in methods]
            found["size"] = plots.error_against_size(parts, sizes, 100 * errors, note)
        return found

    @property
    def _base(self) -> int:
        return self.methods.index(self.baseline)

    @cached_property
    def _means(self) -> dict[str, FloatGrid]:
        return {measure: statistics.mean(self.scores[measure]) for measure in MEASURES}

    @cached_property
    def _margins(self) -> Any:
        return statistics.margin(self.scores[self.metric], self.scores.folding.folds)

    @property
    def _loss_sign(self) -> int:
        return -1 if self.metric in _HIGHER_IS_BETTER else 1

    @cached_property
    def _t_tests(self) -> tuple[FloatGrid, FloatGrid]:
        values = self.scores[self.metric]
        differences = values - values[:, [self._base]]
        differences[:, self._base] = np.nan
        return statistics.corrected_t_test(differences, self.scores.folding.folds)

    @cached_property
    def _verdicts(self) -> Any:
        """1 where a method beats the baseline on a data set, -1 where it loses, or else 0."""
        t, p = self._t_tests
        return np.where(p < statistics.ALPHA, -self._loss_sign * np.sign(t), 0).astype(int)

    @cached_property
    def _complete(self) -> tuple[Any, Any]:
        """The data sets on which any method has scores, and the methods that have on them all."""
        has_scores = ~np.isnan(self._means[self.metric])
        subjects = has_scores.any(axis=1)
        return subjects, has_scores[subjects].all(axis=0) & subjects.any()

    @cached_property
    def _ranks(self) -> FloatGrid:
        losses = self._loss_sign * self._means[self.metric][np.ix_(*self._complete)]
        return statistics.ranks(losses) if min(losses.shape) > 1 else np.empty((0, 0))

    def _overall(self, measure: str) -> Floats:
        """Means over the data sets; geometric for sizes, or the largest tree would decide them."""
        values = self._means[measure][self._complete[0]].T
        is_geometric = measure in ("size", "leaves")
        means = statistics.mean(np.log(values) if is_geometric else values)
        return np.where(self._complete[1], np.exp(means) if is_geometric else means, np.nan)

    @cached_property
    def _standings(self) -> dict[str, Any]:
        rank, p, adjusted = np.full((3, len(self.methods)), np.nan)
        if self._ranks.size:
            rank[self._complete[1]] = self._ranks.mean(axis=0)
        means, is_tested = self._means[self.metric], ~np.isnan(self._t_tests[1])
        rivals = np.flatnonzero(is_tested.sum(axis=0) > 1)
        for i in rivals:
            p[i] = statistics.wilcoxon((means[:, i] - means[:, self._base])[is_tested[:, i]])
        adjusted[rivals] = statistics.holm(p[rivals])
        counts = {
            name: (is_tested & (self._verdicts == verdict)).sum(axis=0)
            for name, verdict in (("wins", 1), ("ties", 0), ("losses", -1))
        }
        return {"rank": rank, **counts, "wilcoxon_p": p, "holm_p": adjusted}

    def _cell(self, subject: int, method: int) -> str:
        if np.isnan(self._means["error"][subject, method]):
            return "failed" + NEITHER
        mean, margin = self._means[self.metric][subject, method], self._margins[subject, method]
        return number(self.metric, mean, margin) + _MARKS[self._verdicts[subject, method]]

    def _dataset_table(self, subject: int) -> ResultTable:
        others = [measure for measure in MEASURES if measure != self.metric]
        rows = [
            [
                name,
                self._cell(subject, i),
                p_value(self._t_tests[1][subject, i]),
                *(number(measure, self._means[measure][subject, i]) for measure in others),
            ]
            for i, name in enumerate(self.methods)
        ]
        header = ["Method", TITLES[self.metric] + NEITHER, "p", *map(TITLES.__getitem__, others)]
        return ResultTable(
            self.scores.subjects[subject], header, rows, _MARKS_NOTE.format(self.baseline)
        )

    def _appendix(self) -> list[ResultTable]:
        n_subjects = len(self.scores.subjects)
        return [self._dataset_table(i) for i in range(n_subjects) if n_subjects > 1]

    def _ranking_table(self) -> ResultTable:
        standings, overall, rows = self._standings, self._overall(self.metric), []
        for i in standings["rank"].argsort(kind="stable"):
            counts = "/".join(str(standings[name][i]) for name in ("wins", "ties", "losses"))
            rows.append(
                [
                    self.methods[i],
                    "n/a" if np.isnan(rank := standings["rank"][i]) else f"{rank:.2f}",
                    number(self.metric, overall[i]),
                    "baseline" if i == self._base else counts,
                    *(p_value(standings[name][i]) for name in ("wilcoxon_p", "holm_p")),
                ]
            )
        note = "Wins, ties and losses count data sets, by the corrected resampled t-test at 5%."
        if test := self.friedman:
            p = f"= {p_value(test.p)}".replace("= <", "< ")
            note += (
                f"\nFriedman's test of {test.n_methods} methods on {test.n_datasets} data sets: "
                f"chi-square {test.statistic:.2f}, p {p}. "
                f"Critical difference {test.critical_difference:.2f}."
            )
        header = ["Method", "Mean rank", TITLES[self.metric], "W/T/L", "Wilcoxon p", "Holm p"]
        return ResultTable(f"Ranks, and tests against {self.baseline}", header, rows, note)

    def _means_table(self) -> ResultTable:
        columns = [[number(name, value) for value in self._overall(name)] for name in MEASURES]
        rows = list(zip(self.methods, *columns, strict=True))
        note = "The means of size and leaves are geometric."
        return ResultTable("Means over the data sets", ["Method", *TITLES.values()], rows, note)

    def _metric_table(self, start: int) -> ResultTable:
        methods = range(len(self.methods))[start : start + _METHODS_ACROSS]
        rows = [
            [name, *(self._cell(subject, method) for method in methods)]
            for subject, name in enumerate(self.scores.subjects)
        ]
        parts = zip(*(self.scores.methods[method].parts for method in methods), strict=True)
        *above, last = (["", *(part + NEITHER for part in line)] for line in parts)
        title = f"{TITLES[self.metric]} by data set{', continued' if start else ''}"
        note = _MARKS_NOTE.format(self.baseline)
        return ResultTable(title, ["Data set", *last[1:]], rows, note, above=above)
