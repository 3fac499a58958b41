"""``c45jit importance``."""

import c45jit
from c45jit.cli import experiment_options, files, flags


def importance(
    data: files.Parts,
    /,
    *,
    experiment: experiment_options.Experiment = experiment_options.DEFAULT_EXPERIMENT,
    roles: flags.Roles = flags.DEFAULT_ROLES,
    reading: flags.Reading = flags.DEFAULT_READING,
    training: experiment_options.Training = experiment_options.DEFAULT_TRAINING,
) -> None:
    """
    Parameters
    ----------
    data
        The table of cases, in one file or several.
    """
    experiment.analyse_file(c45jit.importance, data, (roles, reading, training))
