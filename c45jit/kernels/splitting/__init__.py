"""Finding and scoring the best test of one attribute at one node."""
