"""Models that outputs find hard: names full of markup, and a tree 1,200 deep."""

from functools import cache

import numpy as np

import c45jit

COLUMN = 'R&D <"x">'
CLASSES = ("<=50K", ">50K", "$a^$ \\N", "</script><!--")
VALUES = ("'); DROP TABLE t; --", "[red]", "学生干部", "$1 to $2\\n", "]", "<img src=x>", "&lt;")


def marked_up_table(values=VALUES):
    labels = [CLASSES[i % len(CLASSES)] for i in range(len(values))]
    return {COLUMN: list(values) * 10, "<b>成绩" if values is VALUES else "<b>": labels * 10}


def marked_up(values=VALUES):
    return c45jit.train(c45jit.Dataset.from_frame(marked_up_table(values)))


@cache
def deep():
    x = np.arange(1200).repeat(30)
    model = c45jit.train(c45jit.Dataset.from_arrays(x[:, None], x % 2))
    assert model.tree.depth[-1] == 1199
    return model
