"""Cutting an experiment into tasks, running them through joblib, and gathering their scores."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import islice
from typing import Any

import numpy as np

from c45jit._util import progress
from c45jit._util.fingerprint import fingerprint
from c45jit.data import Dataset
from c45jit.errors import PluginError
from c45jit.experiments.digests import data_digest, imported_code, method_digest
from c45jit.experiments.folds import Folding
from c45jit.experiments.meter import Meter
from c45jit.experiments.methods import Method
from c45jit.experiments.results_file import ResultsFile
from c45jit.experiments.scores import Failure, Scores
from c45jit.experiments.worker import DETAILS, MEASURES, Change, Outcome, Parcel, Task, perform
from c45jit.io.atomic_files import StrPath
from c45jit.options import Options

# What results call a data set that was given without a name.
UNNAMED = "data"
# A task holds its folds in memory together, and is what an interruption can lose.
_CELLS_IN_TASK = 3_000_000
# Each model spends some time in Python, which threads cannot share. With this many, that
# outweighs the starting of processes.
_MODELS_FOR_PROCESSES = 15_000
_TASKS_IN_A_ROUND = 8  # for each worker


@dataclass(frozen=True)
class Subject:
    """A data set, or a variant of one that is made only when it is needed."""

    name: str
    data: Dataset
    change: Change | None = None


@dataclass(frozen=True)
class RunOptions:
    """How an experiment is run. Only the folding bears on its scores."""

    folding: Folding
    n_jobs: int | None
    results: StrPath | None
    progress: bool


def run(
    subjects: Sequence[Subject],
    methods: Sequence[Method],
    running: RunOptions,
    is_detailed: bool = False,
) -> Scores:
    """Cross-validate every method on every subject."""
    import joblib

    Options(n_jobs=running.n_jobs)  # refuses a bad one in the same words as `train`
    for subject in subjects:
        if subject.change is None:
            running.folding.check(subject.data, None if subject.name == UNNAMED else subject.name)
    n_workers = joblib.effective_n_jobs(running.n_jobs)
    n_threads = 1 if n_workers > 1 else running.n_jobs
    fixed: dict[str, Any] = {"random_state": running.folding.random_state, "n_jobs": n_threads}
    methods = [replace(each, options=replace(each.options, **fixed)) for each in methods]
    experiment = _Schedule(subjects, methods, running, is_detailed)
    prefer = "processes" if experiment.n_models >= _MODELS_FOR_PROCESSES else "threads"
    with closing(Meter(running.progress)) as meter, progress.listening(meter.pass_on):
        experiment.compile_criteria()
        for outcome in _outcomes(experiment.tasks(), n_workers, prefer):
            experiment.accept(outcome)
            meter.show(experiment.n_done, experiment.n_models - experiment.n_skipped)
    return experiment.scores()


def _outcomes(
    tasks: Iterator[tuple[Parcel, Task]], n_workers: int, prefer: str
) -> Iterator[Outcome]:
    """The tasks' outcomes in order, as soon as joblib's backend can give them."""
    import joblib

    make = partial(joblib.Parallel, n_workers, prefer=prefer, batch_size=1)
    if joblib.parallel.get_active_backend(prefer=prefer)[0].supports_return_generator:
        yield from make(return_as="generator")(joblib.delayed(perform)(*each) for each in tasks)
        return
    # The multiprocessing backend returns only whole lists, and cannot pickle a lambda by itself.
    calls = (
        joblib.delayed(perform)(parcel, joblib.wrap_non_picklable_objects(task, keep_wrapper=False))
        for parcel, task in tasks
    )
    with make() as parallel:
        while some := list(islice(calls, _TASKS_IN_A_ROUND * n_workers)):
            yield from parallel(some)


class _Schedule:
    """Hands out tasks, and takes back their outcomes in the same order."""

    def __init__(
        self,
        subjects: Sequence[Subject],
        methods: Sequence[Method],
        running: RunOptions,
        is_detailed: bool,
    ) -> None:
        self.subjects, self.methods, self.folding = subjects, methods, running.folding
        self.is_detailed, self.measures = is_detailed, MEASURES + DETAILS * is_detailed
        shape = len(subjects), len(methods), len(self.folding), len(self.measures)
        self.values = np.full(shape, np.nan)
        self.n_models = self.values[..., 0].size
        self.n_done = self.n_skipped = self.n_reused = 0
        self.failures: dict[tuple[int, int], str] = {}
        self.file = None if running.results is None else ResultsFile(running.results)
        self.method_keys = [method_digest(method) for method in methods] if self.file else []
        self.code = dict(enumerate(map(imported_code, methods)))
        self.awaited: deque[tuple[int, slice, str]] = deque()

    def compile_criteria(self) -> None:
        """Find those that do not compile, once, and not again in every task."""
        criteria = [method.options.criterion for method in self.methods]
        for criterion in {id(each): each for each in criteria}.values():
            try:
                criterion.compile()
            except PluginError as error:
                users = [number for number, each in enumerate(criteria) if each is criterion]
                for index in range(len(self.subjects)):
                    self.failures.update({(index, number): str(error) for number in users})

    def tasks(self) -> Iterator[tuple[Parcel, Task]]:
        parcel_of = lru_cache(1)(Parcel)
        for index, subject in enumerate(self.subjects):
            data, n_folds = subject.data, self.folding.folds
            step = max(1, _CELLS_IN_TASK // (len(data) * max(1, len(data.columns))))
            data_key = self.file and data_digest(subject.change(data) if subject.change else data)
            for repeat in range(self.folding.repeats):
                places = self.folding.deal(data, repeat)
                for first in range(0, n_folds, step):
                    folds = range(first, min(first + step, n_folds))
                    span = slice(repeat * n_folds + folds.start, repeat * n_folds + folds.stop)
                    key = fingerprint([data_key, places, folds, self.measures]) if self.file else ""
                    if wanted := self._wanted(index, span, key):
                        self.awaited.append((index, span, key))
                        task = Task(
                            places, folds, wanted, subject.change, self.is_detailed, self.code
                        )
                        yield parcel_of(data), task

    def _wanted(self, index: int, span: slice, key: str) -> dict[int, Method]:
        """The methods that have neither failed nor been found in the file."""
        wanted, n_folds = {}, span.stop - span.start
        for number, method in enumerate(self.methods):
            if (index, number) in self.failures:
                continue
            if self.file and (kept := self.file.scores.get(key + self.method_keys[number])):
                self.values[index, number, span] = kept
                self.n_reused += n_folds
            else:
                wanted[number] = method
        self.n_skipped += n_folds * (len(self.methods) - len(wanted))
        return wanted

    def accept(self, outcome: Outcome) -> None:
        index, span, key = self.awaited.popleft()
        for number, rows in outcome.scores.items():
            self.values[index, number, span] = rows
        for number, message in outcome.failures.items():
            self.failures.setdefault((index, number), message)
        if self.file and outcome.scores:
            found = outcome.scores.items()
            self.file.add({key + self.method_keys[number]: rows.tolist() for number, rows in found})
        self.n_done += (span.stop - span.start) * (len(outcome.scores) + len(outcome.failures))

    def scores(self) -> Scores:
        names, failures = tuple(subject.name for subject in self.subjects), []
        for (index, number), message in sorted(self.failures.items()):
            self.values[index, number] = np.nan  # the folds that it survived are no fair sample
            failures.append(Failure(names[index], self.methods[number].name, message))
        methods, found = tuple(self.methods), (self.values, tuple(failures), self.n_reused)
        return Scores(names, methods, self.folding, self.measures, *found)
