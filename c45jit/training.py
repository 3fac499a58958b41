"""From a Dataset and options to a Model: grow, then prune."""

import warnings
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from c45jit import plugins
from c45jit._util.threads import using_threads
from c45jit.criteria import Criterion
from c45jit.data import Dataset
from c45jit.data.profile import Profile
from c45jit.data.sample import Sample
from c45jit.errors import DataError, OptionError, PluginError
from c45jit.growth import grow
from c45jit.growth.windowing import DEFAULT_TRIALS, Round, grow_on_windows, refilled
from c45jit.kernels.common.dtypes import Longs
from c45jit.kernels.common.tolerance import leeway
from c45jit.model import Model
from c45jit.options import Options, check_option_names
from c45jit.pruning import Pruner
from c45jit.pruning.context import Context
from c45jit.pruning.error_estimate import with_estimates
from c45jit.schema import Schema
from c45jit.tree import Tree


class Trial(NamedTuple):
    """A model, and the rounds of windowing that led to it, if any."""

    model: Model
    rounds: list[Round]


def train(data: Dataset, **options: Any) -> Model:
    """Grow and prune a tree.

    Parameters
    ----------
    data
        Labelled cases, from `read`, `Dataset.from_frame` or `Dataset.from_arrays`.
    **options
        Any of the fields of `Options`, such as ``criterion="info_gain"`` or ``min_cases=10``.
    """
    if not isinstance(data, Dataset):
        raise DataError(
            f"train takes a Dataset, not a {type(data).__name__}. Make one with c45jit.read(path), "
            "Dataset.from_frame(frame, target=...) or Dataset.from_arrays(X, y)."
        )
    check_option_names(options)
    trainer = Trainer(Options(**options))
    sample = Sample.of(data, trainer.options)
    with using_threads(trainer.options.n_jobs):
        trials, best = trainer.run_trials(sample)
    _warn_of_one_class(trials[best].model)
    return replace(trials[best].model, profile=Profile.of(sample))


def _warn_of_one_class(model: Model) -> None:
    tree = model.tree
    labels = tree.label[tree.is_leaf]
    is_chosen = model.options.max_depth == 0 or np.count_nonzero(tree.dist[0]) == 1
    if is_chosen or (labels != labels[0]).any():
        return
    warnings.warn(
        f"The tree predicts {model.schema.classes[labels[0]]!r} for every case, as no test lowers "
        "the errors enough. To find rarer classes, try --class-weight balanced. To rank cases by "
        "probability, try --pruning none --min-cases 50 (class_weight=, pruning= and min_cases= in "
        "Python).",
        stacklevel=3,
    )


class Trainer:
    """Options whose plugins have been looked up, so a misspelt name is refused before any work."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.criterion = plugins.resolve(Criterion, options.criterion)
        self.pruner = plugins.resolve(Pruner, options.pruning)

    def run_trials(self, sample: Sample) -> tuple[list[Trial], int]:
        """Every trial, of which there is one without windowing, and which of them to keep."""
        options, pruner = self.options, self.pruner
        if not options.uses_windows:
            growing = replace(options, max_depth=0) if pruner.grows_its_own else options
            grown = grow(sample, self.criterion, growing, collapse=pruner.collapse)
            trials, best = [Trial(self.prune(grown, sample), [])], 0
        elif pruner.grows_its_own:
            raise OptionError(
                f'The pruner "{pruner.name}" grows a tree of its own, so windowing would have no '
                "effect. Choose another pruner, or leave windowing off."
            )
        else:
            rng = np.random.default_rng(options.random_state)
            trials = [
                self._try_window(sample, rng) for _ in range(options.trials or DEFAULT_TRIALS)
            ]
            estimates = np.array([trial.model.estimate for trial in trials])
            best = int(np.argmax(estimates <= estimates.min() + leeway(estimates.min())))
        if options.soft_thresholds:
            from c45jit.prediction.soft_thresholds import soften

            model, rounds = trials[best]
            soft = soften(model.tree, sample.data)
            trials[best] = Trial(replace(model, tree=soft), rounds)
        return trials, best

    def grow(self, sample: Sample, rows: Longs | None = None) -> Tree:
        """An unpruned tree, of all the rows or some."""
        return grow(sample, self.criterion, self.options, rows, collapse=self.pruner.collapse)

    def prune(self, grown: Tree, sample: Sample) -> Model:
        """Prune a grown tree. One tree can serve many pruners and confidence levels."""
        options, pruner, schema = self.options, self.pruner, sample.data.schema
        context = Context(sample, options, self.grow, grown)
        try:
            pruned = pruner.prune(grown, context, **pruner.params)
        except (PluginError, MemoryError):
            raise
        except Exception as error:
            raise pruner.error(f"raised {error!r}.") from error
        for tree in (pruned, context.unpruned):
            if tree is not grown:
                _check(tree, schema, pruner)
        pruned = with_estimates(pruned.tidied(schema), options.confidence)
        return Model(schema, pruned, context.unpruned, options)

    def _try_window(self, sample: Sample, rng: "np.random.Generator") -> Trial:
        grown, rounds = grow_on_windows(sample.data, partial(self.grow, sample), self.options, rng)
        model = self.prune(refilled(grown, sample.data, sample.weights), sample)
        return Trial(replace(model, unpruned=grown), rounds)


def _check(tree: Any, schema: Schema, pruner: Pruner) -> None:
    if not isinstance(tree, Tree):
        raise pruner.error(f"returned a {type(tree).__name__}. It must return a Tree.")
    try:
        tree.validate(schema)
    except ValueError as error:
        raise pruner.error(
            f"returned a broken tree: {error}. tree.with_leaves(mask) always gives a sound one."
        ) from error
