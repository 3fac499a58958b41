"""``c45jit cv``."""

import c45jit
from c45jit.cli import experiment_options, files, flags


def cv(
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
    experiment.analyse_file(c45jit.cv, data, (roles, reading, training), has_plot=False)
