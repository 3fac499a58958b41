"""Sending rows down a tree, and measuring the answers."""
