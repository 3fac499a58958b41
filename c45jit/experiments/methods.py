"""The methods of an experiment: every combination of some options, each with a name."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from c45jit import plugins
from c45jit.errors import OptionError
from c45jit.options import DEFAULTS, Options, check_option_names

_PLUGINS: dict[str, Any] = {kind.option: kind.cls for kind in plugins.KINDS}


@dataclass(frozen=True)
class Method:
    """One way to train.

    Attributes
    ----------
    parts
        What sets it apart from the other methods, as text.
    options
        Its options, with plugins as objects, which can travel to other processes.
    growth
        Equal for the methods that start from the same grown tree.
    """

    parts: tuple[str, ...]
    options: Options
    growth: tuple[str, ...]

    @property
    def name(self) -> str:
        """Such as ``gini + pep``."""
        return " + ".join(self.parts)


def combine(choices: Mapping[str, Any]) -> list[Method]:
    """A method for each combination. An option has one value, or a collection of them."""
    check_option_names(choices)
    axes = {option: _named(option, choices.get(option, DEFAULTS[option])) for option in DEFAULTS}
    varied = [option for option, values in axes.items() if len(values) > 1] or list(_PLUGINS)
    methods = []
    for names in product(*axes.values()):
        chosen = dict(zip(axes, names, strict=True))
        options = Options(**{option: axes[option][name] for option, name in chosen.items()})
        growth = tuple(chosen[option] for option in axes if option not in ("pruning", "confidence"))
        methods.append(Method(tuple(chosen[option] for option in varied), options, growth))
    return methods


def one_method(options: Mapping[str, Any]) -> Method:
    """The method of an analysis that varies something other than these options."""
    first, *others = combine(options)
    if others:
        raise OptionError("Give one value for each option here. c45jit.compare takes several.")
    return first


def _named(option: str, given: Any) -> dict[str, Any]:
    is_many = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
    values = [v.item() if isinstance(v, np.generic) else v for v in (given if is_many else [given])]
    if not values:
        raise OptionError(f"The list of values for {option} is empty. Give at least one.")
    if option in _PLUGINS:
        names = list(map(str, values))
        values = [plugins.resolve(_PLUGINS[option], value) for value in values]
    else:
        names = [f"{option}={str(value).removesuffix('.0')}" for value in values]
    for name, count in Counter(names).items():
        if count > 1:
            remedy = ", or tell them apart with .replace(name=...)" * (option in _PLUGINS)
            raise OptionError(f'"{name}" is listed {count} times. List it once{remedy}.')
    return dict(zip(names, values, strict=True))
