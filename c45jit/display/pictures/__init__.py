"""Drawings, and trees as figures, Graphviz source and web pages."""
