"""The built-in criteria, each a plugin like any other. To write your own, copy gini.py."""
