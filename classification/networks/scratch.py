"""Networks that start from random weights (Zhang and Yin)."""

from torch import nn

from classification.blocks.networks import AlexNet, Cnn7
from classification.networks.architectures import (
    AlexNetBody,
    Cnn7Body,
    ColumnCentring,
    MeanImageCentring,
)
from classification.networks.trained import TrainedNetwork


class Cnn7Network(TrainedNetwork[Cnn7]):
    def layers(self, *, fitting: bool) -> tuple[nn.Module, nn.Module]:
        spec = self.spec
        centring = ColumnCentring() if spec.centring == "column" else MeanImageCentring(spec.size)
        return centring, Cnn7Body(spec.maps, spec.hidden, spec.grid, spec.dropout)


class AlexNetNetwork(TrainedNetwork[AlexNet]):
    def layers(self, *, fitting: bool) -> tuple[nn.Module, nn.Module]:
        spec = self.spec
        body = AlexNetBody(spec.size, spec.maps, spec.hidden, spec.dropout)
        return MeanImageCentring(spec.size), body
