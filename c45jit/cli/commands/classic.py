"""``c45jit classic``."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import c45jit
from c45jit.cli import flags
from c45jit.cli.terminal import showing_progress
from c45jit.errors import OptionError


def _flag(letter: str, metavar: str | None = None) -> Any:
    return Parameter(alias=f"-{letter}", metavar=metavar, negative=(), show_default=False)


def classic(
    *,
    stem: Annotated[Path, _flag("f", "STEM")],
    unseen: Annotated[bool, _flag("u")] = False,
    min_cases: Annotated[float | None, _flag("m", "NUMBER")] = None,
    confidence: Annotated[float | None, _flag("c", "PERCENT")] = None,
    subsets: Annotated[bool, _flag("s")] = False,
    gain: Annotated[bool, _flag("g")] = False,
    soft_thresholds: Annotated[bool, _flag("p")] = False,
    trials: Annotated[flags.WholeOrNone, _flag("t", "N")] = None,
    window: Annotated[flags.WholeOrNone, _flag("w", "N")] = None,
    increment: Annotated[flags.WholeOrNone, _flag("i", "N")] = None,
    random_state: flags.Whole = 0,
) -> None:
    """
    Parameters
    ----------
    stem
        Read STEM.names and STEM.data, and write STEM.tree and STEM.unpruned.
    unseen
        Evaluate on STEM.test too.
    min_cases
        The cases that at least two branches of a test must have. The default is 2.
    confidence
        The confidence level for pruning, in percent. The default is 25.
    subsets
        Let a branch take several values of a nominal attribute.
    gain
        Choose tests by gain, and not by gain ratio.
    soft_thresholds
        Give thresholds the bounds that `c45jit ask` uses.
    trials
        Use windowing, with this many trials. The default for -w and -i is 10.
    window
        Use windowing, with this many cases in the first window.
    increment
        Use windowing, and take in this many misclassified cases a cycle, or half of them if more.
    random_state
        The seed for windowing.
    """
    from c45jit.classic import ClassicRun

    if confidence is not None and not 0 < confidence < 100:
        raise OptionError(f"-c is {confidence:g}, but it must be between 0 and 100, such as 25.")
    options: dict[str, Any] = {
        "criterion": "c45_gain" if gain else None,
        "subsets": subsets or None,
        "soft_thresholds": soft_thresholds or None,
        "trials": trials,
        "window": window,
        "increment": increment,
        "min_cases": min_cases,
        "confidence": confidence and confidence / 100,
        "random_state": random_state,
    }
    with showing_progress():
        run = ClassicRun.of(stem, unseen, **{k: v for k, v in options.items() if v is not None})
        report = run.report(f"c45jit {c45jit.__version__} decision tree generator")
    with run.saving():
        print(report, end="", flush=True)
