import torch
from PIL import Image

from classification.blocks.descriptors import Colour

COLOURS = ["red", "orange", "yellow", "lime", "cyan", "blue", "magenta", "maroon", "pink", "grey"]


def histograms(runtime, *images):
    """(images, whole or middle, bins)"""
    return Colour().build(runtime).transform(images).unflatten(1, (2, -1))


def test_distinct_colours_fill_distinct_bins(runtime):
    shares = histograms(runtime, *(Image.new("RGB", (20, 20), colour) for colour in COLOURS))
    assert shares.amax(2).eq(1).all()
    assert len(shares[:, 0].argmax(1).unique()) == len(COLOURS)


def test_a_grey_image_gives_its_histogram_of_brightness(runtime):
    whole, _ = histograms(runtime, Image.linear_gradient("L"))[0]
    torch.testing.assert_close(whole[:16], torch.full([16], 1 / 16))


def test_the_middle_leaves_the_background_out(runtime):
    flower = Image.new("RGB", (40, 40), "green")
    flower.paste("red", (10, 10, 30, 30))
    (whole, middle), (red, _) = histograms(runtime, flower, Image.new("RGB", (40, 40), "red"))
    assert torch.equal(middle, red)
    assert whole @ red == 0.25
