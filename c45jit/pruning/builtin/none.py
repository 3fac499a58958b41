"""The pruner that does nothing."""

from c45jit.hookspecs import hookimpl
from c45jit.pruning.context import Context
from c45jit.pruning.pruner import Pruner
from c45jit.tree import Tree


def prune(tree: Tree, context: Context) -> Tree:
    """Keep the grown tree, with the tests that change probabilities but no label."""
    return tree


@hookimpl
def c45jit_pruners() -> list[Pruner]:
    return [Pruner("none", prune, collapse=False)]
