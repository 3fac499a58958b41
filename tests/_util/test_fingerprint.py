import re
import subprocess
import sys
from types import ModuleType

import pytest

from c45jit._util.fingerprint import fingerprint

PRELUDE = """
import functools, threading, collections, numba, numpy as np, pandas as pd
def scale(x, factor): return x * factor
"""
# Each defines f, which depends on the number N.
SOURCES = {
    "constant": "f = lambda x: x + N",
    "default": "def f(x, k=N): return x + k",
    "global": "K = N\nf = lambda x: x + K",
    "global of an inner function": "K = N\nf = lambda x: [y + K for y in x]",
    "closure": "f = (lambda k: lambda x: x + k)(N)",
    "helper": "def g(x): return x and g(x - N)\nf = lambda x: g(x)",
    "array": "A = np.zeros(5000); A[2500] = N\nf = lambda x: A",
    "array of objects": "A = np.array([None, str(N * 1000)])\nf = lambda x: A",
    "data frame": "D = pd.DataFrame({'a': ['p'] * 99 + [str(N)] + ['p'] * 99})\nf = lambda x: D",
    "named tuple": "T = collections.namedtuple('T', 'a')(N)\nf = lambda x: T.a",
    "partial": "f = functools.partial(scale, factor=N)",
    "cached helper": "g = functools.cache(lambda x: x + N)\nf = lambda x: g(x)",
    "compiled helper": "g = numba.njit(lambda x: x + N)\nf = lambda x: g(x)",
    "object": "class C:\n  def __call__(self): return self.k\nf = C(); f.k = N; f.me = f",
    "method": "class C:\n  def m(self): return N\nf = C().m",
    "static method": "class C:\n  @staticmethod\n  def m(): return N\nf = lambda: C.m()",
    "property": "class C:\n  p = property(lambda self: N)\nf = lambda: C().p",
    "beside a lock": "L = threading.Lock()\nf = lambda: (L, N)",
}


def defined(source, n):
    namespace = {"__name__": "__main__"}
    exec(PRELUDE + re.sub(r"\bN\b", str(n), source), namespace)
    return namespace["f"]


@pytest.mark.parametrize("name", SOURCES)
def test_it_changes_with_what_a_function_uses_and_only_then(name):
    one, same, other = (defined(SOURCES[name], n) for n in (1, 1, 2))
    assert fingerprint(one) == fingerprint(same) != fingerprint(other)


def test_it_sees_what_a_function_takes_from_a_module_of_ones_own():
    settings = ModuleType("my_settings")
    settings.K, settings.unused = 1, 1
    before = fingerprint(function := lambda: settings.K)
    settings.unused = 2
    assert fingerprint(function) == before
    settings.K = 2
    assert fingerprint(function) != before


def test_a_global_that_is_only_named_like_an_attribute_plays_no_part():
    source = "data = N\nf = lambda context: context.data"
    assert fingerprint(defined(source, 1)) == fingerprint(defined(source, 2))


def test_the_built_in_plugins_have_the_same_in_any_process_used_or_not():
    script = """
import sys, c45jit
from c45jit import plugins
from c45jit._util.fingerprint import fingerprint
data = c45jit.Dataset.from_arrays([[i] for i in range(20)], [0] * 9 + [1] * 11)
for name in plugins.pruners() if sys.argv[1] == "used" else ():
    c45jit.train(data, pruning=name)
print(fingerprint([plugins.criteria(), plugins.pruners()]))
"""
    fresh, used = (
        subprocess.check_output([sys.executable, "-c", script, state]) for state in ("new", "used")
    )
    assert fresh == used
