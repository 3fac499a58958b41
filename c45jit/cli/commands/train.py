"""``c45jit train``."""

from pathlib import Path

import c45jit
from c45jit.cli import case_sets, files, flags, report
from c45jit.cli.terminal import showing_progress


def train(
    data: Path,
    /,
    *,
    output: files.Output = None,
    test: flags.Test = None,
    tree: bool = True,
    unpruned: flags.Unpruned = False,
    roles: flags.Roles = flags.DEFAULT_ROLES,
    reading: flags.Reading = flags.DEFAULT_READING,
    training: flags.Training = flags.DEFAULT_TRAINING,
) -> None:
    """
    Parameters
    ----------
    data
        The table of training cases.
    output
        Save the model in this file.
    tree
        Whether to print the tree.
    """
    from c45jit.batch.evaluation import evaluate

    files.check_model_output(output, data, test)
    flags.check_training(training)
    cases = case_sets.read_sets(data, test, roles, reading)
    schema = cases["Training"].schema
    with showing_progress():
        model = c45jit.train(cases["Training"], **flags.training_keywords(training, schema))
        if output is not None:
            model.save(output)
        results = {
            name: [evaluate(model, rows, pruned) for pruned in (False, True)]
            for name, rows in cases.items()
        }
    if tree:
        print(f"\n{model.to_text(pruned=not unpruned)}")
    print(f"\n{report.pruning_table(model, results)}")
    name, (before, after) = results.popitem()
    which, result = ("unpruned", before) if unpruned else ("pruned", after)
    print(f"\n{name} cases, by the {which} tree:\n{report.confusion_table(result)}")
    files.note_written(output)
