"""Turning columns of numbers and strings into small integer codes."""
