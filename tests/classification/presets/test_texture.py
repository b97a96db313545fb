from collections import Counter
from functools import partialmethod

import classification
from classification.features import glcm, gmrf, wavelet
from tests.pictures import PATTERNS, picture


def test_the_texture_model_measures_only_its_selected_features(image_folder, monkeypatch):
    model = classification.train(image_folder, recipe="texture", split="loo").model
    measured = Counter()

    def spy(descriptor, pixels, features, *, measure):
        measured[type(descriptor)] += len(features)
        return measure(descriptor, pixels, features)

    for descriptor in (glcm.Cooccurrence, gmrf.MarkovField, wavelet.WaveletBands):
        monkeypatch.setattr(descriptor, "measure", partialmethod(spy, measure=descriptor.measure))
    [answer] = model.predict([picture("down", 99)])
    assert answer.label == "down"
    assert measured.total() == model.info.n_features < 47


def test_texture_plus_recognises_new_images(image_folder):
    model = classification.train(image_folder, recipe="texture-plus", split="holdout:0.2").model
    answers = model.predict([picture(pattern, 99) for pattern in PATTERNS])
    assert [answer.label for answer in answers] == list(PATTERNS)


def test_texture_reaches_the_papers_accuracy_on_brodatz(real_data):
    run = classification.train(real_data / "brodatz", recipe="texture", split="loo", tile=128)
    assert run.result.accuracy >= 0.878
    assert run.result.optimistic
