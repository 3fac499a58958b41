"""``c45jit evaluate``."""

from pathlib import Path

from c45jit.cli import files, flags, json_report, report
from c45jit.cli.terminal import preface, print_report, showing_progress


def evaluate(
    model: Path,
    data: files.Parts,
    /,
    *,
    target: flags.ColumnName = None,
    weight: flags.ColumnName = None,
    unpruned: flags.Unpruned = False,
    n_jobs: flags.Jobs = None,
    json: flags.Json = False,
    reading: flags.Reading = flags.DEFAULT_READING,
) -> None:
    """
    Parameters
    ----------
    model
        A saved model or rule set, or a tree file of C4.5 beside its .names file.
    data
        The table of labelled cases, in one file or several.
    target
        The column of labels, if it is not named as it was in training.
    weight
        The column of case weights, if it is not named as it was in training.
    """
    from c45jit.batch import evaluation
    from c45jit.loader import load

    with showing_progress():
        loaded = load(model).chosen(not unpruned)
        needed = loaded.predictor().tested
        cases = reading.read_labelled(
            data, loaded.schema, needed=needed, target=target, weight=weight
        )
        result = evaluation.evaluate(loaded, cases)
    preface(report.rows_read(data, len(cases), cases.file_encoding), json)
    if cases.weights is not None and ((cases.weights != 0) & (cases.weights != 1)).any():
        preface("Each case counts by its weight.", json)
    if unseen := evaluation.count_unseen(cases):
        preface(report.unseen_summary(unseen), json)
    if json:
        read = {"n_rows": len(cases), "unseen": unseen}
        json_report.print_json(read | json_report.of_evaluation(result))
    else:
        print_report(report.evaluation_text(result))
