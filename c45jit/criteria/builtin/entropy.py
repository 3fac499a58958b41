"""Information gain, and the four ways in which C4.5 and its textbook forms build on it."""

import math

from c45jit.criteria.criterion import Criterion
from c45jit.hookspecs import hookimpl
from c45jit.kernels.common.dtypes import Floats


def term(count: float, params: Floats) -> float:
    return count * math.log2(count)


def finish(n: float, s: float, params: Floats) -> float:
    """n × entropy = n·lg n − Σ count·lg count."""
    return n * math.log2(n) - s


@hookimpl
def c45jit_criteria() -> list[Criterion]:
    gain = Criterion.from_terms("info_gain", term, finish, convex=True)
    return [
        gain.replace(
            name="c45",
            ratio=True,
            cut_penalty=True,
            above_average=True,
            summary="Release 8: the best gain ratio among tests of at least average gain.",
        ),
        gain.replace(
            name="c45_gain", cut_penalty=True, summary="Release 8 with -g: the best gain."
        ),
        gain.replace(summary="ID3: the best information gain."),
        gain.replace(
            name="gain_ratio",
            ratio=True,
            ratio_cuts=True,
            summary="The best gain ratio, for the cut and for the attribute.",
        ),
        gain.replace(
            name="gain_then_ratio",
            ratio=True,
            summary="The cut with the best gain, then the attribute with the best gain ratio.",
        ),
    ]
