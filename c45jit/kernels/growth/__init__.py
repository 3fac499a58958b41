"""Growing a tree: searching all the attributes at a node, and making its children."""
