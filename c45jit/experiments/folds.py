"""Dealing rows into stratified folds."""

import secrets
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c45jit._util.checks import is_whole
from c45jit._util.words import counted
from c45jit.data import Dataset
from c45jit.errors import DataError, OptionError


@dataclass(frozen=True)
class Folding:
    """How cases are dealt. It depends on their labels alone, so all methods meet the same folds."""

    folds: int
    repeats: int
    random_state: int

    @classmethod
    def of(cls, folds: int, repeats: int, random_state: int | None) -> "Folding":
        """Check the options. Without a seed, draw one, so that it can be recorded."""
        seed = secrets.randbits(32) if random_state is None else random_state
        limits = (("folds", folds, 2), ("repeats", repeats, 1), ("random_state", seed, 0))
        for name, value, least in limits:
            if not is_whole(value, least):
                raise OptionError.about(name, value, f"a whole number from {least}")
        return cls(int(folds), int(repeats), int(seed))

    def __len__(self) -> int:
        return self.folds * self.repeats

    def __str__(self) -> str:
        times = f"{self.repeats} x " if self.repeats > 1 else ""
        return f"{times}{self.folds}-fold stratified cross-validation, seed {self.random_state}"

    def check(self, data: Any, name: str | None = None) -> None:
        """Raise DataError unless `data` can be dealt. One of several has a `name`."""
        called = "The data" if name is None else f'"{name}"'
        if not isinstance(data, Dataset):
            raise DataError(
                f"{called} is a {type(data).__name__}, not a Dataset. Make one with "
                "c45jit.read(path), Dataset.from_frame(frame) or Dataset.from_arrays(X, y)."
            )
        labels = data.labels
        if labels is None or not ((labels >= 0) & (labels < len(data.schema.classes))).all():
            raise DataError(f"{called} lacks labels. Cross-validation needs a target column.")
        if (n_cases := len(_cases(data))) < self.folds:
            raise DataError(
                f"{called} has {counted(n_cases, 'case')}, too few for {self.folds:,} folds. "
                "Use fewer folds."
            )

    def deal(self, data: Dataset, repeat: int) -> NDArray[np.int32]:
        """The fold in which each row is tested; -1 for a row of weight 0, which takes no part."""
        assert data.labels is not None
        rows = np.random.default_rng([self.random_state, repeat]).permutation(_cases(data))
        rows = rows[data.labels[rows].argsort(kind="stable")]
        places = np.full(len(data), -1, np.int32)
        places[rows] = np.arange(len(rows)) % self.folds
        return places


def _cases(data: Dataset) -> NDArray[np.intp]:
    return np.arange(len(data)) if data.weights is None else np.flatnonzero(data.weights)
