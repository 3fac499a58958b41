import pickle

import numpy as np
import pytest

import c45jit

DATA = c45jit.Dataset.from_arrays(np.arange(8.0)[:, None], list("aaaabbbb"))
TAKERS = {
    "min_cases": lambda value: c45jit.train(DATA, min_cases=value),
    "max_depth": lambda value: c45jit.train(DATA, max_depth=value),
    "depth": lambda value: c45jit.train(DATA).to_text(depth=value),
    "redundancy": lambda value: c45jit.train(DATA).rules(DATA, redundancy=value),
    "node": lambda value: c45jit.splits(c45jit.train(DATA), DATA, value),
    "repeats": lambda value: c45jit.cv(DATA, folds=2, repeats=value),
}


@pytest.mark.parametrize("name", TAKERS)
def test_every_numeric_option_takes_and_refuses_the_same_things(name):
    TAKERS[name](np.int8(1))
    for value in (True, "1", -1, float("nan"), float("inf"), 10**400):
        with pytest.raises(c45jit.OptionError, match=f"^{name} is "):
            TAKERS[name](value)


def test_only_a_named_data_set_is_called_by_a_name():
    with pytest.raises(c45jit.DataError, match=r"^The data has 1 case, too few for 10 folds"):
        c45jit.cv(DATA.take([0]))
    with pytest.raises(c45jit.DataError, match=r'^"tiny" has 8 cases'):
        c45jit.compare({"tiny": DATA})


def test_the_error_carries_the_name_of_the_option():
    with pytest.raises(c45jit.OptionError) as caught:
        c45jit.Options(max_depth=-1)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.option, error.value, str(error)) == ("max_depth", -1, str(caught.value))
