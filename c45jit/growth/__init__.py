"""Growing a tree: the memory and the threads around the kernels."""

from c45jit.growth.grower import NodeFindings, collapsed, grow, search_one_node

__all__ = ["NodeFindings", "collapsed", "grow", "search_one_node"]
