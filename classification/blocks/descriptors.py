"""Descriptors that measure texture and colour, and need no network."""

from typing import Literal

from pydantic import Field

from classification.blocks.spec import DescriptorSpec


class TextureSpec(DescriptorSpec):
    size: int = Field(
        512,
        ge=32,
        le=2048,
        description="An image of more than size × size pixels is shrunk to that area.",
    )

    @property
    def side(self) -> int:
        return self.size


class GreyTextureSpec(TextureSpec):
    equalise: bool = Field(
        True, description="Equalise the histogram first, so that lighting does not count."
    )


class Glcm(GreyTextureSpec):
    """Contrast, correlation, energy and homogeneity of pixel pairs, in four directions."""

    kind: Literal["glcm"] = "glcm"
    title = "Grey-level co-occurrence"
    implementation = "classification.features.glcm.Cooccurrence"

    levels: int = Field(16, ge=2, le=64, description="Grey levels that pixels are rounded to.")
    scales: int = Field(
        1, ge=1, le=4, description="How many of the distances 1, 2, 4 and 8 pixels to pair at."
    )


class Gmrf(GreyTextureSpec):
    """The weights that best predict a pixel from its neighbours, and the variance left over."""

    kind: Literal["gmrf"] = "gmrf"
    title = "Gaussian Markov random field"
    implementation = "classification.features.gmrf.MarkovField"

    order: int = Field(
        4, ge=1, le=5, description="Orders 1 to 5 have 4, 8, 12, 20 and 24 neighbours."
    )


class Wavelet(GreyTextureSpec):
    """The mean and deviation of the magnitudes in each band of a Daubechies 4 decomposition."""

    kind: Literal["wavelet"] = "wavelet"
    title = "Wavelet energy"
    implementation = "classification.features.wavelet.WaveletBands"

    levels: int = Field(3, ge=1, le=6, description="How many times the image is halved.")

    @property
    def signed(self) -> bool:
        return False
