"""What an experiment measured, and where it could not."""

from dataclasses import dataclass
from typing import NamedTuple

from c45jit.errors import C45Error
from c45jit.experiments.folds import Folding
from c45jit.experiments.methods import Method
from c45jit.kernels.common.dtypes import Floats


class Failure(NamedTuple):
    """Why a method has no results on a data set."""

    dataset: str
    method: str
    message: str


@dataclass(frozen=True, eq=False)
class Scores:
    """``values[subject, method, fold, measure]``, which are NaN where a method failed."""

    subjects: tuple[str, ...]
    methods: tuple[Method, ...]
    folding: Folding
    measures: tuple[str, ...]
    values: Floats
    failures: tuple[Failure, ...]
    n_reused: int

    def __getitem__(self, measure: str) -> Floats:
        return self.values[..., self.measures.index(measure)]

    def complete(self) -> "Scores":
        """These scores, for an analysis that cannot do without any of them."""
        if self.failures:
            raise C45Error(self.failures[0].message)
        return self
