"""Vocabularies, Fisher vectors and sparse codes."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from benchmarks.harness import Bench, Race, benchmark, mean_cosine_distance, on_all_cores
from classification.blocks.encoders import Fisher, SparseCodes, Words
from classification.blocks.local import V1, DenseSift
from classification.encoding.fisher import Mixture, fisher_vectors
from classification.encoding.grid import members
from classification.encoding.samples import points_per_image
from classification.encoding.sparse import Lasso
from classification.runtime import Runtime


@benchmark
def cell_vocabularies(bench: Bench) -> Race:
    images, _ = bench.images("scene15", 800)
    sample = V1(stride=12).build(bench.runtime).transform(images)
    spec = Words()
    cells = [sample.values[rows].cpu() for rows in members(spec, sample.positions)]

    def inertia(vocabularies: Sequence[Tensor | np.ndarray]) -> float:
        return sum(
            float(torch.cdist(cell, torch.as_tensor(words).cpu()).amin(1).square().sum())
            for cell, words in zip(cells, vocabularies, strict=True)
        )

    return Race(
        f"16 vocabularies of {spec.words} words from {len(sample.values):,} V1 descriptors",
        ours=lambda: spec.build(bench.runtime).fit(sample).vocabularies_,
        peers={
            "faiss": lambda: [peer_faiss(cell.numpy(), spec.words) for cell in cells],
            "scikit-learn": lambda: [peer_kmeans(cell.numpy(), spec.words) for cell in cells],
        },
        target=2,
        disagreement=lambda ours, theirs: inertia(ours) / inertia(theirs) - 1,
        tolerance=0.01,
    )


@benchmark
def fisher_encoding(bench: Bench) -> Race:
    images, _ = bench.images("scene15", 300)
    points = DenseSift().build(bench.runtime).transform(images)
    fit = Fisher().build(bench.runtime).load_state(fitted_on_cpu(Fisher(), bench))
    mixture = Mixture(fit.weights_, fit.means_, fit.variances_)
    reduced = ((points.values - fit.centre_) @ fit.axes_).split(points_per_image(points))
    return Race(
        f"Fisher vectors of {len(images)} images' dense SIFT after PCA, 32 Gaussians",
        ours=lambda: fisher_vectors(reduced, mixture),
        peers={
            "scikit-image": lambda: peer_fisher(reduced, mixture, map),
            "scikit-image in processes": lambda: peer_fisher(reduced, mixture, on_all_cores),
        },
        target=5,
        disagreement=mean_cosine_distance,  # the square root magnifies rounding in single values
    )


@benchmark
def sparse_codes(bench: Bench) -> Race:
    images, _ = bench.images("scene15", 20)
    values = functional.normalize(DenseSift().build(bench.runtime).transform(images).values)
    spec = SparseCodes()
    atoms = fitted_on_cpu(spec, bench)["atoms_"].to(values.device)

    def objective(codes: Tensor | np.ndarray) -> float:
        codes = torch.as_tensor(codes).to(values)
        return float((values - codes @ atoms).square().sum() + spec.penalty * codes.abs().sum())

    return Race(
        f"sparse codes of {len(values):,} SIFT descriptors, {spec.atoms} atoms",
        ours=lambda: Lasso(atoms, spec.penalty).codes(values),
        peers={
            f"scikit-learn's {solver}": partial(peer_codes, values, atoms, spec.penalty, solver)
            for solver in ("lasso_cd", "lasso_lars")
        },
        target=10,
        disagreement=lambda ours, theirs: objective(ours) / objective(theirs) - 1,
        tolerance=0.01,
    )


def fitted_on_cpu(spec: Fisher | SparseCodes, bench: Bench) -> dict[str, Tensor]:
    """The same arrays whichever device then uses them."""
    runtime = Runtime(bench.runtime.store)
    sample = DenseSift(stride=16).build(runtime).transform(bench.images("scene15", 150)[0])
    return spec.build(runtime).fit(sample).state()


def peer_faiss(points: np.ndarray, count: int) -> np.ndarray:
    import faiss

    model = faiss.Kmeans(points.shape[1], count)
    model.train(points)
    return np.asarray(model.centroids)


def peer_kmeans(points: np.ndarray, count: int) -> np.ndarray:
    from sklearn.cluster import KMeans

    return KMeans(count, random_state=0).fit(points).cluster_centers_


def peer_fisher(images: Sequence[Tensor], ours: Mixture, mapped: Callable) -> np.ndarray:
    from skimage.feature import fisher_vector
    from sklearn.mixture import GaussianMixture

    mixture = GaussianMixture(len(ours.weights), covariance_type="diag")
    mixture.weights_, mixture.means_, mixture.covariances_ = (array.numpy() for array in ours)
    mixture.precisions_cholesky_ = mixture.covariances_**-0.5
    encode = partial(fisher_vector, gmm=mixture, improved=True)
    vectors = np.stack(list(mapped(encode, [points.numpy() for points in images])))
    vectors[:, -mixture.means_.size :] *= -1  # its deviation block has the opposite sign
    return vectors


def peer_codes(values: Tensor, atoms: Tensor, penalty: float, solver: str) -> np.ndarray:
    from sklearn.decomposition import sparse_encode

    cores = torch.get_num_threads()
    with warnings.catch_warnings(action="ignore"):  # a line for each code that is not exact
        return sparse_encode(
            values.numpy(), atoms.numpy(), algorithm=solver, alpha=penalty / 2, n_jobs=cores
        )
