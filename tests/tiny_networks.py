"""Hub folders with tiny random networks, and samples to train on."""

import json

import torch
from PIL import Image
from safetensors.torch import save_file

from classification.data.sample import Sample
from classification.files import file_digest
from classification.progress import Progress

AWKWARD_IMAGES = [
    Image.new("L", (64, 64)),
    Image.new("RGB", (8, 8), "red"),
    Image.linear_gradient("L").resize((3000, 1)),
]


def write_timm(folder, architecture, **model_args):
    import timm

    torch.manual_seed(0)
    network = timm.create_model(architecture, **model_args)
    config = {
        "architecture": architecture,
        "model_args": model_args,
        "pretrained_cfg": network.pretrained_cfg,
    }
    folder.mkdir(parents=True)
    (folder / "config.json").write_text(json.dumps(config))
    save_file(network.state_dict(), folder / "model.safetensors")
    return folder


def write_resnet(folder):
    """Its stages have 8, 12, 16 and 32 maps."""
    return write_timm(folder, "resnet10t", channels=[8, 12, 16, 32], zero_init_last=False)


def write_transformer(folder):
    return write_timm(folder, "vit_tiny_patch16_224", depth=1, embed_dim=24)


def samples_in(folder):
    paths = sorted(folder.glob("*/*.png"))
    return [Sample(path.name, str(path), file_digest(path), path.parent.name) for path in paths]


class Recorder(Progress):
    def __init__(self):
        self.epochs, self.lines, self.fractions = [], [], []

    def epoch(self, measures):
        self.epochs.append(measures)

    def log(self, message):
        self.lines.append(message)

    def update(self, fraction):
        self.fractions.append(fraction)
