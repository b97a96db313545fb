"""Made-up runs, for tables."""

from itertools import count

from classification.evaluation.runs import Run, Scores

_ids = count(1)


def scores(accuracy, **changes):
    return Scores(
        accuracy=accuracy,
        accuracy_low=accuracy - 0.05,
        accuracy_high=accuracy + 0.04,
        balanced_accuracy=accuracy - 0.1,
        balanced_low=accuracy - 0.15,
        balanced_high=accuracy - 0.05,
        macro_f1=accuracy - 0.02,
        top5_accuracy=0.99,
        majority_accuracy=0.7,
        unbalanced=False,
        optimistic=False,
        warnings=[],
        n_train=800,
        n_test=200,
        n_features=1600,
        training_seconds=12.0,
        seconds_per_image=0.0021,
        device="CPU",
    )._replace(**changes)


def run(method, accuracy, settings=None, **changes):
    """A failed run if `accuracy` is None."""
    of_scores = {name: changes.pop(name) for name in list(changes) if name in Scores._fields}
    return Run(
        id=next(_ids),
        name=method,
        method=method,
        settings=settings or {},
        data="scenes v1",
        data_key="scenes-1",
        split="holdout:0.2",
        seed=0,
        state="failed" if accuracy is None else "done",
        batch="sweep",
        scores=None if accuracy is None else scores(accuracy, **of_scores),
    )._replace(**changes)
