"""Growing a tree: the memory and the threads around the kernels."""

from c45jit.growth.grower import NodeFindings, grow, search_one_node

__all__ = ["NodeFindings", "grow", "search_one_node"]
