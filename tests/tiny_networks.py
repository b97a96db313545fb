"""Hub folders with tiny random networks, and samples to train on."""

import json

import torch
from PIL import Image
from safetensors.torch import save_file

from classification import download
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


def write_detector(folder):
    from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig

    torch.manual_seed(0)
    backbone = ResNetConfig(embedding_size=8, hidden_sizes=[8] * 4, depths=[1] * 4)
    config = DetrConfig(
        backbone_config=backbone,
        id2label={0: "N/A", 1: "bed", 2: "oven"},
        d_model=32,
        encoder_layers=1,
        decoder_layers=1,
        encoder_ffn_dim=16,
        decoder_ffn_dim=16,
        num_queries=5,
    )
    DetrForObjectDetection(config).save_pretrained(folder)
    preprocessing = {"image_mean": [0.5] * 3, "image_std": [0.25] * 3}
    (folder / "preprocessor_config.json").write_text(json.dumps(preprocessing))
    return folder


def stand_in_for_the_hub(folder, monkeypatch):
    """Give every model that a recipe names a tiny network of its kind, with no download."""

    def from_hub(model, name, *_):
        write = write_transformer if "vit_" in model else write_resnet
        if not (own := folder / model / "revision").exists():
            (write_detector if "detr" in model else write)(own)
        return own / name

    monkeypatch.setattr(download, "_from_hub", from_hub)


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
