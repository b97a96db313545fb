import pytest
import torch
from PIL import Image
from safetensors.torch import load_file
from torch import nn

from classification.blocks.networks import AlexNet, Cnn7, Column, FineTune
from classification.data.decoding import load
from classification.networks.architectures import AlexNetBody, ColumnCentring
from tests.tiny_networks import AWKWARD_IMAGES, write_transformer

PLAIN = {"crop": 1, "jitter": 0, "flips": "none", "optimiser": "adamw", "batch_size": "full"}
QUICK = {"size": 64, "epochs": 50, "learning_rate": 0.01} | PLAIN
NETWORKS = [
    Cnn7(**QUICK, maps=8, hidden=32),
    AlexNet(**PLAIN, size=67, hidden=64, dropout=0, epochs=10, learning_rate=0.0002),
    FineTune(**QUICK),
    Column(**QUICK, model="tiny/resnet", channel="value"),
]


@pytest.mark.parametrize("spec", NETWORKS, ids=lambda spec: spec.kind)
def test_each_network_overfits_a_small_batch_and_reloads_from_its_state_alone(
    fit, samples, runtime, spec
):
    # Two images of one pattern under different labels can only be learnt by heart.
    batch = [
        samples[row]._replace(label=label)
        for row, label in zip((0, 1, 12, 24), "abba", strict=True)
    ]
    network = fit(spec, train=batch, valid=[])
    images = [*load(batch), *AWKWARD_IMAGES]
    features = network.transform(images)
    assert network.net.head(features[:4]).argmax(1).tolist() == [0, 1, 1, 0]

    state = {name: torch.from_numpy(value.numpy()) for name, value in network.state().items()}
    reloaded = spec.build(runtime).load_state(state)
    assert torch.equal(reloaded.transform(images), features)
    assert features.isfinite().all()
    torch.testing.assert_close(reloaded.transform(images[:1]), features[:1], atol=0.02, rtol=0.02)


def test_cnn7_has_four_convolutional_and_three_fully_connected_layers(fit):
    layers = [type(layer) for layer in fit(Cnn7(size=48, epochs=1)).net.modules()]
    assert (layers.count(nn.Conv2d), layers.count(nn.Linear)) == (4, 3)


def test_alexnet_has_the_papers_shape():
    with torch.device("meta"):
        body = AlexNetBody(227)
    widths = [layer.weight.shape[:2] for layer in body if hasattr(layer, "weight")]
    assert widths[:5] == [(96, 3), (256, 96), (384, 256), (384, 384), (256, 384)]
    assert widths[5:] == [(4096, 256 * 6 * 6), (4096, 4096)]


def test_column_centring_subtracts_each_columns_mean():
    pixels = torch.tensor([[0.0, 1.0], [0.5, 1.0]])
    assert ColumnCentring()(pixels).tolist() == [[-1, 0], [1, 0]]


def test_the_mean_image_comes_from_training_images_only(fit, samples, tmp_path):
    def flat(grey):
        Image.new("L", (50, 70), grey).save(path := tmp_path / f"{grey}.png")
        return samples[0]._replace(path=str(path), label=str(grey))

    spec = Cnn7(size=48, epochs=1, maps=4, centring="mean-image")
    network = fit(spec, train=[flat(0), flat(102)], valid=[flat(255)])
    torch.testing.assert_close(network.net.centring.mean, torch.full((3, 48, 48), 0.2))


def test_frozen_layers_keep_their_weights_and_statistics(fit, resnet):
    before = load_file(resnet / "model.safetensors")
    after = fit(FineTune(size=48, epochs=1, frozen=0.5)).net.body.state_dict()
    changed = {name.split(".")[0] for name in after if not torch.equal(after[name], before[name])}
    assert changed == {"layer2", "layer3", "layer4"}


def test_a_transformer_is_tuned_at_another_size_than_its_own(fit, runtime, tmp_path):
    spec = FineTune(size=48, epochs=1)
    network = fit(spec, weights=write_transformer(tmp_path / "vit"))
    reloaded = spec.build(runtime).load_state(network.state())
    assert torch.equal(reloaded.transform(AWKWARD_IMAGES), network.transform(AWKWARD_IMAGES))


def test_a_mark_in_the_corner_of_a_long_image_is_seen(fit):
    clean = Image.new("L", (400, 100), 128)
    marked = clean.copy()
    marked.paste(255, (388, 96, 400, 100))
    first, second = fit(FineTune(size=64, epochs=1)).transform([clean, marked])
    assert not torch.equal(first, second)


def test_the_curves_are_shown(fit):
    loss, accuracy = fit(Cnn7(size=48, epochs=2, maps=4)).exhibits()
    assert loss.x == [1, 2]
    assert list(accuracy.lines) == ["training", "validation"]
