"""The nodes that rows pass on their way down a tree."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from c45jit.kernels.common.dtypes import Floats, Ints, Longs
from c45jit.kernels.common.radix_sort import N_BUCKETS
from c45jit.kernels.prediction.node_paths import NOT_REACHED, PathScratch, trace
from c45jit.prediction import Predictor

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


class Tracer(Predictor):
    """A Predictor that also tells which nodes each row reaches."""

    def matrix(self, table: Any, weighted: bool) -> "csr_matrix":
        """A row for each row and a column for each node: 1, or the weight, where it arrives."""
        from scipy.sparse import csr_matrix

        weights, nodes, starts = self.paths(table, weighted)
        # SciPy wants one dtype for both, and would otherwise copy the longer array.
        narrow = starts.astype(np.int32) if starts[-1] < 2**31 else starts
        cells = weights if weighted else np.ones(len(nodes), np.int64)
        return csr_matrix((cells, nodes, narrow), shape=(len(starts) - 1, len(self.tree)))

    def paths(self, table: Any, weighted: bool = True) -> tuple[Floats, Ints, Longs]:
        """The weights and the nodes of all rows, end to end, and where each row's begin."""
        rows, walk = self.open(table)

        def fill(places: Longs, nodes: Ints, weights: Floats) -> None:
            def work(address: int, start: int, stop: int) -> None:
                trace(
                    walk,
                    address,
                    self._path_scratch(),
                    self.parts,
                    places[start:stop],
                    nodes,
                    weights,
                )

            rows.share(work)

        starts = np.zeros(rows.count + 1, np.int64)
        fill(starts[1:], np.empty(0, np.int32), np.empty(0))
        starts.cumsum(out=starts)
        weights, nodes = np.ones(starts[-1] if weighted else 0), np.empty(starts[-1], np.int32)
        fill(starts, nodes, weights)
        return weights, nodes, starts

    @cached_property
    def _shape(self) -> dict[str, Ints]:
        return {"parents": self.tree.parent, "depths": self.tree.depth}

    def _path_scratch(self) -> PathScratch:
        listed, spare = np.empty((2, len(self.tree)), np.int64)
        arrived, buckets = np.full(len(self.tree), NOT_REACHED), np.empty(N_BUCKETS, np.int32)
        return PathScratch(
            **self._shape, arrived=arrived, listed=listed, spare=spare, buckets=buckets
        )
