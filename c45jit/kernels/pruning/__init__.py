"""The loops of the built-in pruners."""
