"""``c45jit sweep``."""

from typing import Any

import c45jit
from c45jit.cli import experiment_options, files, flags

Training: Any = experiment_options.training_without("confidence", "min_cases")
DEFAULT_TRAINING = Training()


def sweep(
    data: files.Parts,
    /,
    *,
    confidence: experiment_options.NumberList = None,
    min_cases: experiment_options.NumberList = None,
    experiment: experiment_options.Experiment = experiment_options.DEFAULT_EXPERIMENT,
    roles: flags.Roles = flags.DEFAULT_ROLES,
    reading: flags.Reading = flags.DEFAULT_READING,
    training: Training = DEFAULT_TRAINING,
) -> None:
    """
    Parameters
    ----------
    data
        The table of cases, in one file or several.
    confidence
        The values to try. The default is 0.01 0.05 0.1 0.15 0.25 0.5.
    min_cases
        The values to try. The default is 1 2 5 10 20 50.
    """
    experiment.analyse_file(
        c45jit.sweep,
        data,
        (roles, reading, training),
        confidence=experiment_options.numbers("--confidence", confidence),
        min_cases=experiment_options.numbers("--min-cases", min_cases),
    )
