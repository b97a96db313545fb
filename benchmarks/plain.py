"""What someone would write with timm and scikit-learn alone. It imports nothing of Sightbench.

python benchmarks/plain.py DATA    # with train and test folders; prints the probe's accuracy
"""

import os
import sys
from pathlib import Path

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader
from torchvision import transforms
from torchvision.datasets import ImageFolder

DINO = "vit_small_patch14_dinov2.lvd142m"
RESNET = "resnet50.a1_in1k"
SIZE = 224
EPOCHS = 3


def loader(folder: Path, device: str, *, augment: bool = False) -> DataLoader:
    resizing = [transforms.Resize((SIZE, SIZE), transforms.InterpolationMode.BICUBIC)]
    augmenting = [transforms.RandomResizedCrop(SIZE, (0.5, 1)), transforms.RandomHorizontalFlip()]
    normalising = transforms.Normalize(
        timm.data.IMAGENET_DEFAULT_MEAN, timm.data.IMAGENET_DEFAULT_STD
    )
    steps = [*(augmenting if augment else resizing), transforms.ToTensor(), normalising]
    return DataLoader(
        ImageFolder(folder, transforms.Compose(steps)),
        batch_size=32 if device == "cpu" else 128,
        shuffle=augment,
        num_workers=min(8, os.cpu_count() or 1),
        pin_memory=device != "cpu",
    )


@torch.inference_mode()
def features(network: nn.Module, folder: Path, device: str = "cpu") -> tuple[Tensor, Tensor]:
    """The class token beside the mean patch token, and the class numbers."""
    rows, targets = [], []
    dtype = next(network.parameters()).dtype
    for pixels, labels in loader(folder, device):
        tokens = network.forward_features(pixels.to(device, non_blocking=True).to(dtype)).float()
        parts = tokens[:, 0], tokens[:, 1:].mean(1)
        rows.append(torch.cat([functional.normalize(part) for part in parts], 1))
        targets.append(labels)
    return torch.cat(rows).cpu(), torch.cat(targets)


def probe(data: Path) -> float:
    from sklearn.model_selection import GridSearchCV
    from sklearn.svm import SVC

    network = timm.create_model(DINO, pretrained=True, img_size=SIZE).eval()
    search = GridSearchCV(SVC(), {"C": [1, 10, 100]})
    search.fit(*(array.numpy() for array in features(network, data / "train")))
    return search.score(*(array.numpy() for array in features(network, data / "test")))


def fine_tune(folder: Path, *, mixed: bool) -> nn.Module:
    torch.manual_seed(0)
    batches = loader(folder, "cpu", augment=True)
    network = timm.create_model(RESNET, pretrained=True, num_classes=len(batches.dataset.classes))
    network.to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-3, EPOCHS * len(batches))
    for _ in range(EPOCHS):
        for pixels, labels in batches:
            with torch.autocast("cpu", enabled=mixed):
                loss = functional.cross_entropy(network(pixels), labels)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    return network.eval()


@torch.inference_mode()
def accuracy(network: nn.Module, folder: Path, *, mixed: bool) -> float:
    with torch.autocast("cpu", enabled=mixed):
        hits = [network(pixels).argmax(1) == labels for pixels, labels in loader(folder, "cpu")]
    return float(torch.cat(hits).float().mean())


if __name__ == "__main__":
    print(probe(Path(sys.argv[1])))
