"""A pretrained timm network, trained further."""

import json
from typing import Any

import torch
from torch import Tensor, nn

from classification.blocks.networks import Column, FineTune
from classification.features.hub import build_timm, read_config
from classification.networks.architectures import ChannelCentring, Net
from classification.networks.trained import TrainedNetwork


class FineTunedNetwork[S: (FineTune, Column)](TrainedNetwork[S]):
    config_: Tensor  # the hub's JSON, as bytes: with it, a model needs no download

    def layers(self, *, fitting: bool) -> tuple[nn.Module, nn.Module]:
        if fitting:
            self.config_ = torch.tensor(
                list(json.dumps(read_config(self.weights)).encode()), dtype=torch.uint8
            )
        config: dict[str, Any] = json.loads(bytes(self.config_.tolist()))
        folder = self.weights if fitting else None
        body = build_timm(config, folder, size=self.spec.size, num_classes=0)
        stated = body.pretrained_cfg
        centring = ChannelCentring(stated["mean"], stated["std"])
        return centring, body

    def restrain(self, net: Net) -> float:
        net.freeze(self.spec.frozen)
        return self.spec.backbone_rate
