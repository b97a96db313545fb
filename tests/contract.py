"""What must hold for any recipe. The tests run it around each block."""

import numpy as np
import pytest
from PIL import Image

import classification
from classification.data.sources import read_source
from classification.experiment import Experiment
from classification.run import Observer, run
from classification.steps import dump_step, load_step
from tests.pictures import picture

AWKWARD = [
    Image.new("L", (64, 64)),
    Image.new("RGB", (64, 64), "white"),
    picture("spots", 0, (8, 8), colour=True),
    picture("down", 0, (3000, 2)),
    picture("across", 0, (1, 1)),
]


class Travelling(Observer):
    """Checks that each step survives the journey to a worker."""

    def running(self, step):
        assert load_step(dump_step(step)) == step
        return super().running(step)


def check_contract(recipe, folder, model_path):
    samples = read_source(folder).samples
    finished = run(Experiment(samples, recipe, "holdout:0.25"), device="cpu", observer=Travelling())
    finished.model.save(model_path)
    model = classification.load(model_path, device="cpu")

    tested = finished.predictions
    answers = model.predict([folder / name for name in tested.names])
    reported = tested.top_probabilities[:, 0]
    assert [a.probability for a in answers] == pytest.approx(reported, abs=0.01)
    alone = model.predict(folder / tested.names[1])[0]
    assert alone.probabilities == pytest.approx(answers[1].probabilities, abs=0.01)

    large = Image.linear_gradient("L").resize((8660, 5774))  # 50 megapixels
    for answer in model.predict([*AWKWARD, large]):
        probabilities = np.array(list(answer.probabilities.values()))
        assert answer.label in model.classes
        assert probabilities.sum() == pytest.approx(1, abs=1e-4)
