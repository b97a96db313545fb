import pytest
import torch

from classification.blocks.networks import Cnn7
from classification.networks.augmentation import DRAWS, augmented

SIDE = 64


def views(**settings):
    """Views of an image whose red tells x and whose green tells y."""
    ramp = ((torch.arange(SIDE) + 0.5) / SIDE).expand(SIDE, SIDE)
    image = torch.stack([ramp, ramp.T, ramp * ramp.T])
    draws = torch.rand(100, DRAWS, generator=torch.Generator().manual_seed(0))
    spec = Cnn7(**{"crop": 1, "flips": "none", "jitter": 0} | settings)
    return image, augmented(image.expand(100, -1, -1, -1), draws, spec)


def test_with_everything_off_a_view_is_the_image():
    image, seen = views()
    torch.testing.assert_close(seen, image.expand_as(seen))


@pytest.mark.parametrize(
    ("flips", "expected"),
    [("horizontal", [(), (2,)]), ("both", [(), (2,), (1,), (1, 2)])],
)
def test_only_the_chosen_flips_occur(flips, expected):
    image, seen = views(flips=flips)
    matches = torch.stack([(seen - image.flip(axes)).abs().amax((1, 2, 3)) for axes in expected])

    assert (matches < 1e-5).any(0).all()
    assert (matches < 1e-5).any(1).all()


def test_crops_keep_their_share_and_stay_inside_the_image():
    _, seen = views(crop=0.4)
    width = seen[:, 0, 0, -1] - seen[:, 0, 0, 0]
    height = seen[:, 1, -1, 0] - seen[:, 1, 0, 0]

    assert 0.38 < (width * height).min() < 0.45
    assert (seen[:, 0].diff(dim=2) > 0).all()  # beyond the border, pixels would repeat
    assert (seen[:, 1].diff(dim=1) > 0).all()


def test_jitter_changes_brightness_within_its_bound():
    image, seen = views(jitter=0.2)
    gains = seen.mean((1, 2, 3)) / image.mean()

    assert 0.79 < gains.min() < 0.85
    assert 1.15 < gains.max() < 1.21
