import numpy as np
import pytest
import pywt

from classification.blocks.descriptors import Wavelet
from classification.features import wavelet
from tests.pictures import picture


@pytest.mark.filterwarnings("ignore:Level value")
@pytest.mark.parametrize("size", [(128, 128), (75, 50), (16, 17)])
@pytest.mark.parametrize("levels", [1, 3, 6])
def test_features_agree_with_pywavelets(runtime, size, levels):
    image = picture("across", 0, size)
    approximation, *details = pywt.wavedec2(np.asarray(image, float), "db4", level=levels)
    bands = [*(band for level in reversed(details) for band in level), approximation]
    expected = [statistic(abs(band)) for band in bands for statistic in (np.mean, np.std)]
    found = Wavelet(levels=levels, equalise=False).build(runtime).transform([image])[0]
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-3)


@pytest.mark.parametrize(
    ("name", "filterings"), [("wavelet 1 diagonal mean", 2), ("wavelet 2 horizontal deviation", 4)]
)
def test_only_the_filterings_that_lead_to_a_band_are_done(runtime, monkeypatch, name, filterings):
    calls, halve = [], wavelet.halve
    monkeypatch.setattr(wavelet, "halve", lambda maps: calls.append(maps) or halve(maps))
    descriptor = Wavelet().build(runtime)
    descriptor.transform_columns([picture("spots", 0)], [descriptor.names(Wavelet()).index(name)])
    assert len(calls) == filterings
