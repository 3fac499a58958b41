"""The whole sequence of cost-complexity pruning, in one pass up the tree and one down.

A *link* is a test with those tests below it that are cut at the same moment. Its *price* is the
errors that it saves for each leaf that it adds. A subtree's links wait in a skew heap, the highest
price on top, and a test takes in those that would outlast it.
"""

from typing import Annotated, Any

from numpy.typing import NDArray

from c45jit.kernels.common.dtypes import Floats, Nodes, ReadOnly, record
from c45jit.kernels.compiler import kernel

LINK = record(saved=float, added=float, price=float, left=int, right=int)
Links = Annotated[NDArray[Any], LINK, 1]


@kernel
def _meld(links: Links, one: int, other: int) -> int:
    """Join two heaps, and return the top. An empty heap is -1."""
    top = last = -1
    while one >= 0 or other >= 0:
        if one < 0 or (other >= 0 and links[other].price > links[one].price):
            one, other = other, one
        if last < 0:
            top = one
        else:
            links[last].left = one
        if other < 0:
            break
        last, one = one, links[one].right
        links[last].right = links[last].left
    return top


@kernel
def find_prices(nodes: ReadOnly[Nodes], errors: Floats, links: Links) -> None:
    """Replace each node's errors as a leaf by the price from which it is a test no more."""
    for i in range(len(nodes) - 1, -1, -1):
        node, link, heap = nodes[i], links[i], -1
        link.saved, link.added, link.price = errors[i], node.n_children - 1.0, 0.0
        if node.n_children == 0:
            continue
        for child in range(node.first_child, node.first_child + node.n_children):
            link.saved -= errors[child]
            link.added -= nodes[child].weight == 0.0
            if nodes[child].n_children > 0:
                heap = _meld(links, heap, child)
        while heap >= 0 and links[heap].price * link.added >= link.saved:
            link.saved += links[heap].saved
            link.added += links[heap].added
            heap = _meld(links, links[heap].left, links[heap].right)
        if link.saved > 0.0 and link.added > 0.0:
            link.price = link.saved / link.added
        link.left, link.right = heap, -1  # what is left is cheaper, so this link is the top
    errors[0] = links[0].price
    for i in range(len(nodes)):
        for child in range(nodes[i].first_child, nodes[i].first_child + nodes[i].n_children):
            errors[child] = links[child].price if links[child].price < errors[i] else errors[i]
