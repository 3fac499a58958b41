"""The built-in pruners, each a plugin like any other. To write your own, copy pep.py."""
