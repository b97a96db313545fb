import cv2
import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw
from scipy import ndimage

from classification.blocks.local import DenseSift, Sift


def clouds(size=(96, 80), seed=0):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=size[::-1]), 3)
    return Image.fromarray((128 + 40 * noise / noise.std()).clip(0, 255).astype("uint8"))


def test_dense_descriptors_resemble_opencvs_at_the_same_places(runtime):
    image = clouds()
    points = DenseSift(root=False).build(runtime).transform([image])
    centres = points.positions.flip(1) * torch.tensor(image.size) - 0.5
    keypoints = [cv2.KeyPoint(x, y, 16 / 6, 0) for x, y in centres.tolist()]
    _, theirs = cv2.SIFT.create(sigma=0.6).compute(np.asarray(image), keypoints)
    # OpenCV also fades a patch's edges and rounds its centre to a pixel.
    assert torch.cosine_similarity(points.values, torch.tensor(theirs)).mean() > 0.95


@pytest.mark.parametrize(("turns", "direction"), [(0, 0), (1, 2), (2, 4), (3, 6)])
def test_a_ramp_fills_only_its_own_direction(runtime, turns, direction):
    ramp = np.rot90(np.tile(np.arange(48, dtype="uint8") * 5, (48, 1)), turns)
    values = DenseSift().build(runtime).transform([Image.fromarray(ramp)]).values
    energy = values.view(25, 16, 8).square().sum(1)
    torch.testing.assert_close(energy[:, direction], torch.ones(25))


def test_faint_noise_is_not_amplified(runtime):
    noise = np.random.default_rng(0).integers(100, 102, (32, 32), dtype="uint8")
    assert (
        DenseSift().build(runtime).transform([Image.fromarray(noise)]).values.norm(dim=1).max()
        < 0.5
    )


def test_keypoints_lie_where_the_detail_is(runtime):
    image = Image.new("L", (200, 100))
    ImageDraw.Draw(image).circle((150, 30), 6, fill=255)
    positions = Sift().build(runtime).transform([image]).positions
    assert len(positions)
    assert (positions - torch.tensor([0.3, 0.75])).abs().max() < 0.03


def test_keypoint_descriptors_survive_a_quarter_turn(runtime):
    upright, turned = (
        Sift().build(runtime).transform([image]).values
        for image in (clouds(), clouds().transpose(Image.Transpose.ROTATE_90))
    )
    assert (upright @ turned.T).amax(1).median() > 0.98


def test_an_image_may_have_no_keypoints(runtime):
    points = Sift().build(runtime).transform([Image.new("L", (64, 64)), clouds()])
    assert points.n_images == 2
    assert points.owners.unique().tolist() == [1]


def test_a_repeating_pattern_keeps_to_the_limit_on_keypoints(runtime):
    pattern = Image.fromarray(np.tile(np.asarray(clouds((32, 32))), (8, 8)))
    assert len(Sift(keypoints=5).build(runtime).transform([pattern]).values) == 5
