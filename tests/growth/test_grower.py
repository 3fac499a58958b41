import numpy as np
import pytest

import c45jit
from c45jit import growth, plugins
from c45jit.data.sample import Sample
from helpers.generated import MEDIUM

C45 = plugins.criteria()["c45"]


@pytest.mark.parametrize("name", ["floats", "ties", "nominal, unknowns", "400 values"])
def test_some_rows_give_the_tree_of_those_rows(name):
    data, options = MEDIUM[name].build(), c45jit.Options(threshold="midpoint")
    rows = np.random.default_rng(0).permutation(len(data))[: len(data) * 2 // 3]
    part = growth.grow(Sample.of(data, options), C45, options, rows)
    alone = c45jit.train(data.take(rows), threshold="midpoint").unpruned
    np.testing.assert_array_equal(part.attribute, alone.attribute)
    np.testing.assert_array_equal(part.threshold, alone.threshold)
    np.testing.assert_allclose(part.dist, alone.dist, atol=1e-9)


def test_a_row_cannot_be_given_twice():
    options = c45jit.Options()
    with pytest.raises(c45jit.DataError, match="no row twice"):
        growth.grow(Sample.of(MEDIUM["ties"].build(), options), C45, options, np.array([1, 2, 1]))


@pytest.mark.parametrize("subsets", [False, True])
@pytest.mark.parametrize("name", ["floats, unknowns", "nominal", "mixed, tiny weights"])
def test_the_survey_of_the_root_finds_its_test(name, subsets):
    data, options = MEDIUM[name].build(), c45jit.Options(subsets=subsets)
    sample = Sample.of(data, options)
    tree = growth.grow(sample, C45, options)
    found = growth.search_one_node(sample, C45, options, np.arange(len(data)), sample.weights)
    assert found.winner == tree.attribute[0]
    assert found.worth[found.winner] == pytest.approx(tree.score[0])
    np.testing.assert_equal(found.threshold[found.winner], tree.threshold[0])
