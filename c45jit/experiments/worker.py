"""What a worker does: train and score some methods on some folds of one data set."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from time import perf_counter
from typing import Any

import numpy as np

from c45jit._util.threads import using_threads
from c45jit.data import Dataset
from c45jit.data.sample import Sample
from c45jit.errors import C45Error
from c45jit.experiments.digests import imported_code
from c45jit.experiments.methods import Method
from c45jit.growth import collapsed, grow
from c45jit.kernels.common.dtypes import FloatGrid, Floats, Ints
from c45jit.kernels.prediction import metrics
from c45jit.model import Model
from c45jit.options import Options
from c45jit.training import Trainer, train
from c45jit.tree import Tree

MEASURES = ("error", "balanced_accuracy", "auc", "log_loss", "size", "leaves", "depth", "time")
DETAILS = (
    "unpruned_size",
    "unpruned_training_error",
    "unpruned_error",
    "training_error",
    "estimate",
)
_TIME = MEASURES.index("time")

Change = Callable[[Dataset], Dataset]


class Parcel:
    """A data set on its way to the workers."""

    def __init__(self, data: Dataset) -> None:
        # An encoding of its own is of the cells as they are now, and is freed after use.
        self.data = Dataset(data.schema, data.columns, data.labels, data.weights)

    def __sizeof__(self) -> int:
        # Dask sends what is large once, and keeps it, encoding and all, for the later tasks.
        return sum(column.nbytes for column in self.data.columns if column is not None)


@dataclass(frozen=True)
class Task:
    """Some folds of one repeat. `places` has the fold in which each row is tested."""

    places: Ints
    folds: range
    methods: dict[int, Method]
    change: Change | None
    is_detailed: bool
    code: dict[int, str]
    origin: int = field(default_factory=os.getpid)


@dataclass(eq=False)
class Outcome:
    """By a method's number: its measures on each fold of a task, or else why it failed."""

    scores: dict[int, Floats] = field(default_factory=dict)
    failures: dict[int, str] = field(default_factory=dict)


def perform(parcel: Parcel, task: Task) -> Outcome:
    """Do a task. Each tree is grown once, for all the methods that prune it."""
    _load_kernels()
    data = parcel.data if task.change is None else task.change(parcel.data)
    data.encoded()
    folds = [_Fold(data, task.places, fold) for fold in task.folds]
    outcome, families = Outcome(), dict[tuple[str, ...], dict[int, Method]]()
    width = len(MEASURES) + task.is_detailed * len(DETAILS)
    for number, method in task.methods.items():
        if task.origin != os.getpid() and task.code[number] != imported_code(method):
            outcome.failures[number] = (
                "A worker has imported other code for this method's plugins. "
                "Install the same code everywhere, and restart the workers."
            )
        else:
            outcome.scores[number] = np.empty((len(folds), width))
            families.setdefault(method.growth, {})[number] = method
    for family in families.values():
        _score_family(family, folds, outcome)
    return outcome


def _score_family(family: dict[int, Method], folds: Sequence["_Fold"], outcome: Outcome) -> None:
    for position, fold in enumerate(folds):
        growth = _SharedGrowth(fold)
        for number, method in family.items():
            if number in outcome.failures:
                continue
            row = outcome.scores[number][position]
            try:
                if position == 0:
                    method.options.criterion.compile()  # off the clock
                with using_threads(method.options.n_jobs):
                    model, row[_TIME] = growth.train(method.options)
                fold.measure(model, row)
            except Exception as error:  # a plugin may raise anything
                outcome.failures[number] = (
                    str(error) if isinstance(error, C45Error) else repr(error)
                )
                del outcome.scores[number]


class _SharedGrowth:
    """Trains on one fold with options that differ only in how the tree is pruned."""

    def __init__(self, fold: "_Fold") -> None:
        self._fold, self._growing_time = fold, 0.0
        self._grown: dict[bool, Tree] = {}  # by whether it is collapsed

    def train(self, options: Options) -> tuple[Model, float]:
        """The model that `train` gives, and the seconds that it would take on its own."""
        trainer, sample, start = Trainer(options), self._fold.sample(options), perf_counter()
        if options.uses_windows or options.soft_thresholds or options.pruning.grows_its_own:
            trials, best = trainer.run_trials(sample)
            return trials[best].model, perf_counter() - start
        if not self._grown:
            self._grown[False] = grow(sample, trainer.criterion, options, collapse=False)
            self._grown[True] = collapsed(self._grown[False])
            self._growing_time, start = perf_counter() - start, perf_counter()
        model = trainer.prune(self._grown[trainer.pruner.collapse], sample)
        return model, self._growing_time + perf_counter() - start


class _Fold:
    def __init__(self, data: Dataset, places: Ints, fold: int) -> None:
        self.train = data.take((places != fold) & (places >= 0))
        self.test = Judge(data.take(places == fold))
        self._samples: dict[str, Sample] = {}

    def sample(self, options: Options) -> Sample:
        if (
            key := repr((options.class_weight, options.weights, options.many_values))
        ) not in self._samples:
            self._samples[key] = Sample.of(self.train, options)
        return self._samples[key]

    def measure(self, model: Model, row: Floats) -> None:
        self.test.measure(model, row)
        metrics.measure_shape(model.tree.nodes, row[MEASURES.index("size") :])
        if len(row) > len(MEASURES):
            train = Judge(self.train)
            row[len(MEASURES) :] = (
                model.unpruned.size,
                train.error(model, pruned=False),
                self.test.error(model, pruned=False),
                train.error(model),
                model.estimate / 100,
            )


class Judge:
    """Scores models on labelled cases of their own schema, none of weight 0."""

    def __init__(self, data: Dataset) -> None:
        self.data, n_rows = data, len(data)
        labels = np.ascontiguousarray(data.labels, np.int32)
        weights = np.ones(n_rows) if data.weights is None else np.array(data.weights, np.float64)
        self._cases: tuple[Ints, Floats, Any, Ints, FloatGrid] = (
            labels,
            weights,
            np.bincount(labels, weights, len(data.schema.classes)),
            np.full(2 << n_rows.bit_length(), -1, np.int32),
            np.empty((n_rows, metrics.GROUP_WIDTH)),
        )

    def measure(self, model: Model, out: Floats) -> None:
        """Write the first four of `MEASURES`."""
        metrics.measure_answers(model.predict_proba(self.data, drift="ignore"), *self._cases, out)

    def error(self, model: Model, pruned: bool = True) -> float:
        """The misclassified share of the weight."""
        labels, weights = self._cases[:2]
        is_wrong = model.predict_indices(self.data, pruned, drift="ignore") != labels
        return float(weights[is_wrong].sum() / weights.sum())


@cache
def _load_kernels() -> None:
    """Keep their loading out of the first fold's time."""
    train(Dataset.from_arrays(np.arange(4.0)[:, None], [0, 0, 1, 1]))
