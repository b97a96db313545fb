import random

from classification.evaluation.sweeps import Proposal
from classification.recipe_files import load_recipe
from tests.runs import scores
from webapp.experiments.models import Experiment, Sweep


def make_sweep(version, size):
    """A finished sweep with made-up scores, each run on a line of its own."""
    sweep, recipe = Sweep.objects.create(name=f"{size} runs"), load_recipe("spatial-words")
    accuracies = random.Random(0)
    Experiment.objects.bulk_create(
        Experiment.of(
            Proposal("words", recipe, {"level": n % 10, "words": n - n % 10}, "holdout:0.2"),
            version,
            sweep=sweep,
            state="done",
            **scores(accuracies.uniform(0.5, 0.9))._asdict(),
        )
        for n in range(size)
    )
    return sweep
