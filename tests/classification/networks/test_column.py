import numpy as np
import pytest
import torch
from PIL import Image
from pydantic import ValidationError
from skimage.feature import graycomatrix

from classification.blocks.networks import Column
from classification.errors import InputError
from classification.networks.column import map_entropies, quantised, seen_as
from tests.pictures import picture
from tests.tiny_networks import AWKWARD_IMAGES, write_transformer


def column(**settings):
    return Column(**{"model": "tiny/resnet", "size": 48, "epochs": 1, "low_maps": 20} | settings)


def outputs(network, images):
    specs = [network.spec.model_copy(update={"output": name}) for name in ("features", "entropy")]
    return network.transform_outputs(images, specs)


def test_entropy_agrees_with_scikit_image():
    maps = torch.randn(2, 3, 13, 9, generator=torch.Generator().manual_seed(0)).relu()
    angles = np.arange(4) * np.pi / 4
    for grey, found in zip(
        quantised(maps, 16).flatten(0, 1), map_entropies(maps, 16).flatten(), strict=True
    ):
        p = graycomatrix(grey.numpy(), [1], angles, 16, symmetric=True, normed=True).mean((2, 3))
        assert found == pytest.approx(-(p[p > 0] * np.log(p[p > 0])).sum(), abs=1e-5)


def test_each_map_is_quantised_over_its_own_range():
    maps = torch.tensor([[[2.0, 3.1, 4.1, 6.0]], [[-1.0, -0.9, 0.1, 1.0]]])
    assert quantised(maps, 4).tolist() == [[[0, 1, 2, 3]], [[0, 0, 2, 3]]]


def test_a_constant_map_has_no_entropy():
    assert map_entropies(torch.full((1, 2, 5, 5), 3.0), 16).tolist() == [[0, 0]]


def test_hue_ignores_light_and_value_ignores_colour():
    def seen(colour, channel):
        return seen_as(Image.new("RGB", (1, 1), colour), channel).getpixel((0, 0))

    assert seen((90, 30, 30), "hue") == seen((250, 200, 200), "hue") == (255, 0, 0)
    assert seen((0, 90, 0), "value") == seen((90, 30, 30), "value") == (90, 90, 90)


def test_the_added_layer_is_as_wide_as_the_low_layers_have_maps(fit):
    features, entropies = outputs(fit(column()), [picture("spots", 0), *AWKWARD_IMAGES])

    assert features.shape == entropies.shape == (4, 8 + 12)
    assert (features >= 0).all()
    assert entropies.isfinite().all()


def test_without_the_added_layer_the_features_are_the_backbones(fit):
    features, entropies = outputs(fit(column(added_layer=False)), AWKWARD_IMAGES)
    assert (features.shape[1], entropies.shape[1]) == (32, 20)


def test_the_papers_alexnet_gives_352_of_each(fit, samples):
    network = fit(Column(size=67, epochs=1), train=samples[::18], valid=[])
    features, entropies = outputs(network, [picture("spots", 0, colour=True)])

    assert features.shape == entropies.shape == (1, 352)
    assert network.net.added[0].in_features == 4096


def test_the_foreground_option_hides_the_background(runtime):
    photo = Image.new("RGB", (96, 96), "green")
    photo.paste("red", (30, 30, 66, 66))
    seen = column(foreground=True).build(runtime).prepared(photo)
    assert (seen.getpixel((5, 5)), seen.getpixel((24, 24))) == ((0, 0, 0), (255, 0, 0))


def test_a_transformer_is_refused(fit, tmp_path):
    with pytest.raises(InputError, match="needs a convolutional network"):
        fit(column(), weights=write_transformer(tmp_path / "vit"))


def test_a_size_too_small_for_alexnet_is_refused():
    with pytest.raises(ValidationError, match="at least 67"):
        Column(size=64)
