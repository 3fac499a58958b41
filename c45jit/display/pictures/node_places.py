"""Places for the nodes of a tree, side by side as closely as they can stand.

This is Reingold and Tilford's layout, for nodes of any breadth. It takes time in step with the
number of nodes, because joining two subtrees touches only the levels that both have.
"""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass
class _Contour:
    """A subtree's extent on each level, the deepest first. `shift` is yet to be added."""

    lows: list[float]
    highs: list[float]
    shift: float = 0.0


def centres(parents: Sequence[int], breadths: Sequence[float], gap: float) -> list[float]:
    """The middle of each node, for nodes in breadth-first order. The lowest edge is at 0."""
    children: list[list[int]] = [[] for _ in parents]
    for node in range(1, len(parents)):
        children[parents[node]].append(node)
    places = [0.0] * len(parents)
    contours: dict[int, _Contour] = {}
    for node in reversed(range(len(parents))):
        contour = _Contour([], [])
        for child in children[node]:
            contour, places[child] = _joined(contour, contours.pop(child), gap)
        if children[node]:
            middle = (places[children[node][0]] + places[children[node][-1]]) / 2
            contour.shift -= middle
            for child in children[node]:
                places[child] -= middle
        contour.lows.append(-breadths[node] / 2 - contour.shift)
        contour.highs.append(breadths[node] / 2 - contour.shift)
        contours[node] = contour
    places[0] = -min(contours[0].lows) - contours[0].shift
    for node in range(1, len(parents)):
        places[node] += places[parents[node]]
    return places


def _joined(left: _Contour, right: _Contour, gap: float) -> tuple[_Contour, float]:
    """Move `right` clear of `left`; return their joint contour, and how far it moved."""
    shared = range(-min(len(left.lows), len(right.lows)), 0)
    if not shared:
        return right, 0.0
    move = gap + left.shift - right.shift + max(left.highs[i] - right.lows[i] for i in shared)
    right.shift += move
    if len(left.lows) >= len(right.lows):
        left.highs[shared.start :] = [high + right.shift - left.shift for high in right.highs]
        return left, move
    right.lows[shared.start :] = [low + left.shift - right.shift for low in left.lows]
    return right, move
