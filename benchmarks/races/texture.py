"""The texture method's features and selection, and the χ² kernel."""

import cv2
import numpy as np
import torch
from PIL.Image import Image
from torch import Tensor

from benchmarks.harness import Bench, Race, benchmark, on_all_cores
from classification.base import Labels
from classification.blocks.descriptors import Glcm, Gmrf, Wavelet
from classification.blocks.selection import Forward
from classification.features.gmrf import OFFSETS_BY_ORDER
from classification.learning.kernels import chi2_distances
from classification.runtime import Runtime

TILES = 2775


@benchmark
def texture_features(bench: Bench) -> Race:
    tiles, _ = bench.images("brodatz", TILES, tile=128)
    return Race(
        f"47 texture features of {len(tiles):,} tiles",
        ours=lambda: features(tiles, bench.runtime),
        peers={"scikit-image, NumPy, PyWavelets": lambda: peer_features(tiles)},
        target=3,
    )


@benchmark
def forward_selection(bench: Bench) -> Race:
    tiles, targets = bench.images("brodatz", TILES, tile=128)
    table = features(tiles, Runtime(bench.runtime.store))  # the same numbers for every device
    table = ((table - table.mean(0)) / table.std(0)).to(bench.runtime.device)
    rows = torch.arange(len(table), device=table.device)
    classes = [str(target) for target in np.unique(targets)]
    labels = Labels(torch.as_tensor(targets, device=table.device), rows, classes)
    names = [str(column) for column in range(table.shape[1])]
    return Race(
        f"forward selection, {len(table):,} × {table.shape[1]}",
        ours=lambda: Forward().build(bench.runtime).fit(table, labels, names).used_columns(),
        peers={"scikit-learn's NearestNeighbors": lambda: peer_selection(table.numpy(), targets)},
        target=10,
        disagreement=lambda ours, theirs: len(set(ours) ^ set(theirs)),
        tolerance=0,
    )


@benchmark
def chi2_kernel(bench: Bench) -> Race:
    images, _ = bench.images("scene15", 1500)
    rows = np.stack([cell_histograms(image) for image in images])
    on_device = torch.from_numpy(rows).to(bench.runtime.device)
    return Race(
        f"χ² kernel matrix, {len(rows):,} × {rows.shape[1]:,}",
        ours=lambda: chi2_distances(on_device, on_device),
        peers={"scikit-learn": lambda: peer_chi2(rows)},
        target=10,
    )


def features(tiles: list[Image], runtime: Runtime) -> Tensor:
    specs = (Glcm(), Gmrf(), Wavelet())
    return torch.cat([spec.build(runtime).transform(tiles) for spec in specs], dim=1)


def cell_histograms(image: Image) -> np.ndarray:
    """100 grey levels in each cell of a 4 × 4 grid: the shape of `spatial-words`' features."""
    levels = np.asarray(image.convert("L").resize((128, 128))).astype(int) * 100 // 256
    cells = levels.reshape(4, 32, 4, 32).swapaxes(1, 2).reshape(16, -1)
    return np.concatenate([np.bincount(c, minlength=100) / c.size for c in cells], dtype="float32")


def peer_features(tiles: list[Image]) -> np.ndarray:
    return np.stack(on_all_cores(peer_tile, tiles))


def peer_tile(tile: Image) -> np.ndarray:
    grey = cv2.equalizeHist(np.asarray(tile.convert("L")))
    return np.concatenate([peer_glcm(grey), peer_gmrf(grey), peer_wavelet(grey)])


def peer_glcm(grey: np.ndarray) -> np.ndarray:
    from skimage.feature import graycomatrix, graycoprops

    matrices = graycomatrix(grey >> 4, [1], np.radians([0, 135, 90, 45]), 16, symmetric=True)
    statistics = ("contrast", "correlation", "energy", "homogeneity")
    return np.concatenate([graycoprops(matrices, name)[0] for name in statistics])


def peer_gmrf(grey: np.ndarray) -> np.ndarray:
    """By the normal equations, which are several times faster than `lstsq`."""
    windows = np.lib.stride_tricks.sliding_window_view(grey - grey.mean(), (5, 5))
    offsets = [offset for ring in OFFSETS_BY_ORDER[:4] for offset in ring]
    pairs = [windows[..., 2 + y, 2 + x] + windows[..., 2 - y, 2 - x] for y, x in offsets]
    design, centre = np.reshape(pairs, (len(pairs), -1)), windows[..., 2, 2].ravel()
    theta = np.linalg.solve(design @ design.T, design @ centre)
    return np.append(theta, np.mean((centre - theta @ design) ** 2))


def peer_wavelet(grey: np.ndarray) -> np.ndarray:
    import pywt

    approximation, *details = pywt.wavedec2(grey.astype("float32"), "db4", level=3)
    bands = [*(band for level in reversed(details) for band in level), approximation]
    return np.ravel([(sizes.mean(), sizes.std()) for sizes in map(np.abs, bands)])


def peer_selection(table: np.ndarray, targets: np.ndarray) -> list[int]:
    from sklearn.neighbors import NearestNeighbors

    def hits(columns: list[int]) -> int:
        search = NearestNeighbors(n_neighbors=1).fit(table[:, columns])
        return (targets[search.kneighbors(return_distance=False)[:, 0]] == targets).sum()

    chosen: list[int] = []
    best = 0
    while remaining := [column for column in range(table.shape[1]) if column not in chosen]:
        scores = on_all_cores(hits, [[*chosen, column] for column in remaining])
        if max(scores) <= best:
            break
        best = max(scores)
        chosen.append(remaining[np.argmax(scores)])
    return chosen


def peer_chi2(rows: np.ndarray) -> np.ndarray:
    from sklearn.metrics import pairwise_kernels

    return pairwise_kernels(rows, metric="additive_chi2", n_jobs=torch.get_num_threads()) / -2
