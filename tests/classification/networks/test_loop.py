import pytest
import torch

from classification.blocks.networks import Cnn7, FineTune
from classification.errors import InputError
from classification.networks import loop
from classification.networks.architectures import Net
from tests.tiny_networks import Recorder


def cnn(**settings):
    return Cnn7(**{"size": 48, "maps": 4, "hidden": 16, "epochs": 4, "batch_size": 6} | settings)


def same(first, second):
    return all(torch.equal(value, second.state()[name]) for name, value in first.state().items())


class KilledError(Exception):
    pass


class Killer(Recorder):
    def update(self, fraction):
        if len(self.epochs) == 2:
            raise KilledError


@pytest.mark.parametrize("optimiser", ["sgd", "adamw", "rprop"])
def test_a_run_killed_in_its_third_epoch_resumes_to_the_same_result(fit, optimiser):
    spec, whole, resumed = cnn(optimiser=optimiser), Recorder(), Recorder()
    expected = fit(spec, progress=whole)
    with pytest.raises(KilledError):
        fit(spec, progress=Killer(), name="job")

    assert same(fit(spec, progress=resumed, name="job"), expected)
    assert resumed.lines == ["Resuming after epoch 2"]
    assert resumed.epochs == whole.epochs


def test_a_damaged_checkpoint_starts_the_run_again(fit, tmp_path):
    expected = fit(cnn(), name="job")
    checkpoint = tmp_path / "checkpoints" / "job"
    checkpoint.write_bytes(checkpoint.read_bytes()[:500])

    assert same(fit(cnn(), name="job"), expected)


def test_the_seed_alone_decides_the_result_and_the_callers_generator_is_left_alone(fit):
    before = torch.get_rng_state()
    first = fit(cnn(), seed=1)
    assert torch.equal(torch.get_rng_state(), before)

    torch.rand(3)
    assert same(fit(cnn(), seed=1), first)
    assert not same(fit(cnn(), seed=2), first)


@pytest.mark.parametrize(
    ("optimiser", "rate", "batch_size"),
    [("sgd", 0.05, 6), ("adamw", 0.01, 6), ("rprop", 0.003, "full")],
)
def test_each_optimiser_learns_the_patterns(fit, optimiser, rate, batch_size):
    spec = cnn(optimiser=optimiser, learning_rate=rate, batch_size=batch_size, weight_decay=0)
    progress = Recorder()
    fit(spec.model_copy(update={"epochs": 20, "maps": 8, "crop": 0.9}), progress=progress)

    assert progress.epochs[-1]["training_loss"] < 0.6 * progress.epochs[0]["training_loss"]
    assert progress.fractions == sorted(progress.fractions)


def test_it_stops_when_validation_stalls_and_keeps_the_best_epoch(fit, samples):
    others = {"across": "down", "down": "spots", "spots": "across"}
    mislabelled = [sample._replace(label=others[sample.label]) for sample in samples[1::4]]
    network = fit(cnn(epochs=50, patience=3, learning_rate=0.02), valid=mislabelled)
    history = network.history
    losses = [epoch["validation_loss"] for epoch in history.epochs]

    assert len(losses) == history.best_epoch + 3 < 50
    assert losses[history.best_epoch - 1] == min(losses)
    assert torch.equal(network.net.head.weight, history.best_weights["head.weight"])


def test_without_validation_images_the_last_epoch_is_kept(fit):
    assert fit(cnn(patience=1), valid=[]).history.best_epoch == 4


def test_a_full_batch_in_several_passes_gives_the_update_of_one_pass(fit, monkeypatch):
    # Frozen batch normalisation, as its statistics would depend on the pass.
    spec = FineTune(
        size=48, frozen=1, epochs=2, batch_size="full", optimiser="sgd", learning_rate=1
    )
    whole = fit(spec, valid=[])
    monkeypatch.setattr(loop, "PIXELS_AT_ONCE", 5 * 48 * 48)
    parts = fit(spec, valid=[])

    torch.testing.assert_close(parts.net.head.weight, whole.net.head.weight, atol=0.01, rtol=0)


def starve(monkeypatch, most):
    forward = Net.forward

    def limited(net, pixels):
        if len(pixels) > most:
            raise torch.OutOfMemoryError
        return forward(net, pixels)

    monkeypatch.setattr(Net, "forward", limited)


def test_it_goes_on_with_fewer_images_at_a_time_when_memory_runs_out(fit, monkeypatch):
    starve(monkeypatch, most=5)
    progress = Recorder()
    fit(cnn(batch_size="full"), progress=progress)

    assert len(progress.epochs) == 4
    assert progress.lines[-1] == "Out of memory; going on with 4 images at a time"


def test_it_gives_up_when_not_even_one_image_fits(fit, monkeypatch):
    starve(monkeypatch, most=0)
    with pytest.raises(torch.OutOfMemoryError):
        fit(cnn())


def test_divergence_is_explained(fit, monkeypatch):
    forward = Net.forward
    monkeypatch.setattr(Net, "forward", lambda net, pixels: forward(net, pixels) * torch.inf)
    with pytest.raises(InputError, match="epoch 1; lower the learning rate"):
        fit(cnn())
