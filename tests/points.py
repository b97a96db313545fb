"""Made-up local descriptors."""

import torch

from classification.base import Points


def scattered(values, *, n_images=1, positions=None):
    """The values as points at random places, dealt out in turn to the images."""
    if positions is None:
        positions = torch.rand(len(values), 2, generator=torch.Generator().manual_seed(0))
    owners = torch.arange(len(values)) * n_images // max(1, len(values))
    return Points(values, positions, owners, n_images)


def blobs(count, dimensions, clusters, *, spread=0.1, seed=0):
    """Points around random centres, and those centres."""
    generator = torch.Generator().manual_seed(seed)
    centres = torch.randn(clusters, dimensions, generator=generator)
    noise = torch.randn(count, dimensions, generator=generator)
    return centres[torch.arange(count) % clusters] + spread * noise, centres
