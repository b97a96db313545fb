"""The parameters of a Gaussian Markov random field, by least squares (Chellappa, 1985).

The model is x(s) = Σ θ(r) [x(s + r) + x(s − r)] + e(s), for an image x of mean 0.
"""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from classification.blocks.descriptors import Gmrf
from classification.features.texture import Summary, shifted

Offset = tuple[int, int]  # pixels down and to the right

OFFSETS_BY_ORDER = (
    [(0, 1), (1, 0)],
    [(1, 1), (1, -1)],
    [(0, 2), (2, 0)],
    [(1, 2), (1, -2), (2, 1), (2, -1)],
    [(2, 2), (2, -2)],
)
RUN = 512  # pixels summed in float32; longer sums of whole squares all round the same way
RIDGE = 1e-9  # keeps the equations solvable for blank and perfectly regular images


def fit_field(images: Tensor, offsets: Sequence[Offset]) -> Tensor:
    """Each θ(r) and then the variance of e: (images, offsets + 1)."""
    moments = _moments(images - images.mean((1, 2), keepdim=True), offsets)
    among_pairs, with_centre, centre = moments[:, 1:, 1:], moments[:, 1:, 0], moments[:, 0, 0]
    theta = torch.linalg.solve_ex(among_pairs, with_centre).result
    variance = centre - (theta * with_centre).sum(1)
    return torch.column_stack([theta, variance.clamp(min=0)])


def _moments(images: Tensor, offsets: Sequence[Offset]) -> Tensor:
    """Mean products, over interior pixels, among x(s) and each x(s + r) + x(s − r)."""
    margin = max(max(offset) for offset in offsets)
    centre = shifted(images, 0, 0, margin)
    terms = images.new_empty(len(images), len(offsets) + 1, *centre.shape[1:])
    terms[:, 0] = centre
    for pair, (down, right) in zip(terms.unbind(1)[1:], offsets, strict=True):
        ahead, behind = shifted(images, down, right, margin), shifted(images, -down, -right, margin)
        torch.add(ahead, behind, out=pair)
    # Neighbours are nearly equal, and float32 sums would lose how they differ. So 2x(s) is taken
    # from each pair here, and put back in float64.
    terms[:, 1:].sub_(centre[:, None], alpha=2)
    runs = terms.flatten(2).split(RUN, dim=2)
    moments = torch.stack([run @ run.mT for run in runs]).double().sum(0) / centre[0].numel()
    moments.diagonal(dim1=1, dim2=2)[:, 1:].mul_(1 + RIDGE).add_(RIDGE)
    moments[:, 1:] += 2 * moments[:, :1]
    moments[:, :, 1:] += 2 * moments[:, :, :1]
    return moments


class MarkovField(Summary[Gmrf]):
    def statistics(self, pixels: Tensor) -> Iterator[tuple[str, Tensor]]:
        offsets = [offset for ring in OFFSETS_BY_ORDER[: self.spec.order] for offset in ring]
        names = [*(f"GMRF θ{offset}" for offset in offsets), "GMRF residual variance"]
        return zip(names, fit_field(pixels.float(), offsets).T, strict=True)
