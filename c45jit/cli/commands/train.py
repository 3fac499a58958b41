"""``c45jit train``."""

import c45jit
from c45jit.cli import case_sets, files, flags, json_report, report
from c45jit.cli.terminal import print_report, showing_progress


def train(
    data: files.Parts,
    /,
    *,
    output: files.Output = None,
    test: flags.Test = None,
    tree: bool = True,
    unpruned: flags.Unpruned = False,
    json: flags.Json = False,
    roles: flags.Roles = flags.DEFAULT_ROLES,
    reading: flags.Reading = flags.DEFAULT_READING,
    training: flags.Training = flags.DEFAULT_TRAINING,
) -> None:
    """
    Parameters
    ----------
    data
        The table of training cases, in one file or several.
    output
        Save the model in this file.
    tree
        Whether to print the tree.
    """
    from c45jit.batch.evaluation import evaluate

    files.check_model_output(output, *data, test)
    flags.check_training(training)
    cases = case_sets.read_sets(data, test, roles, reading, json)
    schema = cases["Training"].schema
    with showing_progress():
        model = c45jit.train(cases["Training"], **flags.training_keywords(training, schema))
        if output is not None:
            model.save(output)
        results = {
            name: [evaluate(model, rows, pruned) for pruned in (False, True)]
            for name, rows in cases.items()
        }
    if json:
        json_report.print_json(
            {
                "data": json_report.of_data(cases["Training"]),
                "unpruned": json_report.of_tree(model.unpruned, results, 0),
                "pruned": json_report.of_tree(model.tree, results, 1),
                "estimate": model.estimate / 100,
            }
        )
    else:
        *_, (name, (before, after)) = results.items()
        which, result = ("unpruned", before) if unpruned else ("pruned", after)
        print_report(
            *([model.to_text(pruned=not unpruned)] if tree else []),
            report.pruning_table(model, results),
            f"{name} cases, by the {which} tree:\n{report.confusion_table(result)}",
        )
    files.note_written(output)
