"""The papers' networks, and the frame that makes a classifier of any body."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

PIXEL_DEVIATION = 0.25  # of typical photographs, whose values run from 0 to 1


class Net(nn.Module):
    """RGB from 0 to 1 in, a score for each class out."""

    def __init__(
        self, centring: nn.Module, body: nn.Module, added: nn.Module, head: nn.Module
    ) -> None:
        super().__init__()
        self.centring, self.body, self.added, self.head = centring, body, added, head
        self.frozen: list[nn.Module] = []

    def features(self, pixels: Tensor) -> Tensor:
        """The last layer before the scores."""
        centred = self.centring(pixels).contiguous(memory_format=torch.channels_last)
        return self.added(self.body(centred))

    def forward(self, pixels: Tensor) -> Tensor:
        return self.head(self.features(pixels))

    def freeze(self, share: float) -> None:
        """Keep this share of the body's layers as they are, counted from the input."""
        layers = [layer for layer in self.body.modules() if list(layer.parameters(recurse=False))]
        self.frozen = layers[: round(share * len(layers))]
        for layer in self.frozen:
            for parameter in layer.parameters(recurse=False):
                parameter.requires_grad_(False)

    def train(self, mode: bool = True) -> "Net":
        super().train(mode)
        for layer in self.frozen:
            layer.training = False  # or batch normalisation would go on changing its statistics
        return self


class ChannelCentring(nn.Module):
    """The normalisation that a pretrained backbone was trained with."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, mean: Sequence[float], deviation: Sequence[float]) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(mean).view(-1, 1, 1))
        self.register_buffer("deviation", torch.tensor(deviation).view(-1, 1, 1))

    def forward(self, pixels: Tensor) -> Tensor:
        return (pixels - self.mean) / self.deviation


class MeanImageCentring(nn.Module):
    """Each pixel minus its mean over the training images."""

    mean: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(3, size, size))

    def forward(self, pixels: Tensor) -> Tensor:
        return (pixels - self.mean) / PIXEL_DEVIATION


class ColumnCentring(nn.Module):
    """Each pixel minus the mean of its column."""

    def forward(self, pixels: Tensor) -> Tensor:
        return (pixels - pixels.mean(-2, keepdim=True)) / PIXEL_DEVIATION


class Cnn7Body(nn.Sequential):
    """Four convolutional and two fully connected layers; the head is the seventh."""

    def __init__(self, maps: int, hidden: int, grid: int, dropout: float) -> None:
        super().__init__(
            *_convolution(3, maps, kernel=5, stride=2),
            nn.MaxPool2d(2),
            *_convolution(maps, 2 * maps),
            nn.MaxPool2d(2),
            *_convolution(2 * maps, 4 * maps),
            nn.MaxPool2d(2),
            *_convolution(4 * maps, 8 * maps),
            GridMean(grid),
            *_dense(8 * maps * grid**2, hidden, dropout),
            *_dense(hidden, hidden, dropout),
        )


class GridMean(nn.Module):
    """Each map's mean in each cell of a grid. Adaptive pooling is not repeatable on CUDA."""

    def __init__(self, grid: int) -> None:
        super().__init__()
        self.grid = grid

    def forward(self, maps: Tensor) -> Tensor:
        bands = maps.tensor_split(self.grid, dim=2)
        cells = [cell for band in bands for cell in band.tensor_split(self.grid, dim=3)]
        return torch.cat([cell.mean((2, 3)) for cell in cells], dim=1)


class AlexNetBody(nn.Sequential):
    """Krizhevsky's widths, which torchvision's AlexNet does not keep."""

    def __init__(self, size: int, maps: int = 96, hidden: int = 4096, dropout: float = 0.5) -> None:
        wide, widest = maps * 8 // 3, maps * 4
        side = (size - 11) // 4 + 1
        for _ in range(3):
            side = (side - 3) // 2 + 1
        super().__init__(
            *(nn.Conv2d(3, maps, 11, stride=4), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2)),
            *(nn.Conv2d(maps, wide, 5, padding=2), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2)),
            *(nn.Conv2d(wide, widest, 3, padding=1), nn.ReLU(inplace=True)),
            *(nn.Conv2d(widest, widest, 3, padding=1), nn.ReLU(inplace=True)),
            *(nn.Conv2d(widest, wide, 3, padding=1), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2)),
            nn.Flatten(),
            *_dense(wide * side**2, hidden, dropout),
            *_dense(hidden, hidden, dropout),
        )
        self.feature_info = [  # the layers whose maps can be tapped, in timm's format
            {"module": str(layer), "num_chs": self[layer - 1].out_channels, "reduction": stride}
            for layer, stride in {1: 4, 4: 8, 7: 16, 9: 16, 11: 16}.items()
        ]
        for layer in self:
            # With no normalisation, torch's default weights would fade the signal layer by layer.
            if isinstance(layer, nn.Conv2d | nn.Linear):
                nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")


def _convolution(inputs: int, maps: int, kernel: int = 3, stride: int = 1) -> list[nn.Module]:
    return [
        nn.Conv2d(inputs, maps, kernel, stride, padding=kernel // 2, bias=False),
        nn.BatchNorm2d(maps),
        nn.ReLU(inplace=True),
    ]


def _dense(inputs: int, outputs: int, dropout: float) -> list[nn.Module]:
    return [nn.Dropout(dropout), nn.Linear(inputs, outputs), nn.ReLU(inplace=True)]
