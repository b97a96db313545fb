import numpy as np
import torch
from skimage.feature import fisher_vector
from sklearn.mixture import GaussianMixture

from classification.blocks.encoders import Fisher
from classification.encoding.fisher import fit_mixture
from classification.progress import SILENT
from tests.points import blobs, scattered


def as_scikit_learn(weights, means, variances):
    mixture = GaussianMixture(len(weights), covariance_type="diag")
    mixture.weights_, mixture.means_, mixture.covariances_ = (
        array.double().numpy() for array in (weights, means, variances)
    )
    mixture.precisions_cholesky_ = mixture.covariances_**-0.5
    return mixture


def test_vectors_agree_with_scikit_images(runtime):
    encoder = Fisher(gaussians=4, dimensions=5).build(runtime)
    encoder.fit(scattered(blobs(2000, 9, 6, spread=0.7)[0]))
    mixture = as_scikit_learn(encoder.weights_, encoder.means_, encoder.variances_)
    values = blobs(300, 9, 3, spread=1, seed=1)[0]
    reduced = ((values - encoder.centre_) @ encoder.axes_).double().numpy()
    expected = np.stack(
        [fisher_vector(own, mixture, improved=True) for own in np.split(reduced, 2)]
    )
    expected[:, -4 * 5 :] *= -1  # scikit-image's deviation block has the opposite sign
    np.testing.assert_allclose(
        encoder.transform(scattered(values, n_images=2)), expected, atol=1e-4
    )


def test_the_mixture_is_as_likely_as_scikit_learns():
    points = blobs(3000, 6, 5, spread=torch.linspace(0.3, 1, 6))[0]
    ours = as_scikit_learn(*fit_mixture(points, 5, torch.Generator().manual_seed(0), SILENT))
    theirs = GaussianMixture(5, covariance_type="diag", random_state=0).fit(points.numpy())
    assert ours.score(points.double().numpy()) > theirs.score(points.numpy()) - 0.02
