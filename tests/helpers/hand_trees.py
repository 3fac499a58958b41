"""Trees written out by hand, for tests that need a shape and no training."""

import numpy as np

from c45jit.kernels.common.dtypes import LEAF, NODE, SUBSET_ENTRY
from c45jit.tree import Tree


def leaf(*dist):
    return {"kind": LEAF, "attribute": -1, "dist": dist, "children": {}, "n_branches": 0}


def split(kind, attribute, n_branches, children, threshold=0.0, subsets=()):
    """`children` maps branch numbers to nodes; `subsets` lists (value, branch) pairs."""
    return {
        "kind": kind,
        "attribute": attribute,
        "dist": np.sum([child["dist"] for child in children.values()], axis=0),
        "children": children,
        "n_branches": n_branches,
        "threshold": threshold,
        "subsets": subsets,
    }


def flatten(root, **keywords):
    queue, entries, rows = [(0, root)], [], []
    for branch, node in queue:
        row = {name: node.get(name, 0) for name in NODE.names}
        weight = sum(node["dist"])
        row |= {"branch": branch, "weight": weight, "label": np.argmax(node["dist"])}
        row["errors"] = weight - max(node["dist"])
        if node["children"]:
            row |= {"first_child": len(queue), "n_children": len(node["children"])}
            row |= {"subset_start": len(entries)}
            entries += node["subsets"]
            row |= {"subset_stop": len(entries)}
            queue += sorted(node["children"].items())
        rows.append(tuple(row.values()))
    dist = np.array([node["dist"] for _, node in queue], np.float64)
    return Tree(np.array(rows, NODE), dist, np.array(entries, SUBSET_ENTRY), **keywords)
