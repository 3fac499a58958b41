"""Making rules from a tree, and putting them to rows."""
