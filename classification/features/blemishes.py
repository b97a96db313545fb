"""The extremes of spot, line and notch responses, which an average over the image would drown."""

from collections.abc import Iterator

import torch
from torch import Tensor

from classification.blocks.descriptors import Blemishes
from classification.features.pyramid import differences, pyramid
from classification.features.texture import Summary

REACH = 2  # pixels from a blemish's middle to the surface that it is compared with
RIM = 8  # the outer eighth of each side is where an object's own outline is expected
DARKNESS_FLOOR = 4  # grey levels added to the mean before dividing by it
NOISE_FLOOR = 0.002  # of the mean brightness: half a grey level at most


def unexpected(images: Tensor) -> Tensor:
    """Brightness relative to the exposure, less all that runs the image's full height or width.

    That removes straight borders, machining marks and most of the shading.
    """
    relative = images / (images.mean((1, 2), keepdim=True) + DARKNESS_FLOOR)
    relative -= relative.mean(1, keepdim=True)
    return relative.sub_(relative.mean(2, keepdim=True))


def blemish_maps(around: Tensor) -> Iterator[tuple[str, Tensor]]:
    """How much each pixel is of each kind of blemish, from its neighbours' `differences`.

    A line lies below, or above, both neighbours in some direction, and a spot in all. A corner has
    a slope along both axes, and a notch along both diagonals.
    """
    ahead, behind = around.chunk(2, dim=1)
    valleys, ridges = torch.minimum(ahead, behind), torch.maximum(ahead, behind).neg_()
    for shade, depths in (("dark", valleys.relu_()), ("bright", ridges.relu_())):
        yield f"{shade} spot", depths.amin(1)
        yield f"{shade} line", depths.amax(1)
    across, falling, down, rising = (ahead - behind).abs_().unbind(1)
    yield "corner", torch.minimum(across, down)
    yield "notch", torch.minimum(falling, rising)


class StrongestBlemishes(Summary[Blemishes]):
    def statistics(self, pixels: Tensor) -> Iterator[tuple[str, Tensor]]:
        for scale, maps in pyramid(unexpected(pixels.float()), self.spec.octaves):
            around = differences(maps, REACH)
            roughness = around[:, :4].abs().mean((1, 2, 3)) + NOISE_FLOOR
            rows, columns = (max(1, side // RIM) for side in maps.shape[1:])
            for kind, strength in blemish_maps(around):
                name, peak = f"{kind} {scale}", strength.amax((1, 2))
                inner_peak = strength[:, rows:-rows, columns:-columns].amax((1, 2))
                tail = strength.square_().square_().mean((1, 2)) ** 0.25
                # Each constant sets where its logarithm stops telling small values apart.
                yield f"{name} peak", (peak / roughness + 0.3).log()
                yield f"{name} inner peak", (inner_peak / roughness + 0.3).log()
                yield f"{name} tail", (tail / roughness + 0.1).log()
                yield f"{name} contrast", (peak + 0.01).log()
