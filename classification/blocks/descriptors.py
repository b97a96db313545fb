"""Descriptors that measure texture and colour, and need no network."""

from typing import Literal

from pydantic import Field

from classification.blocks.spec import DescriptorSpec, Scaling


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


class PyramidSpec(TextureSpec):
    octaves: int = Field(
        4, ge=1, le=7, description="Scales to measure at, each half as fine as the last."
    )


class WaveletFrames(PyramidSpec):
    """The strength, shape and correlation of undecimated edge and line responses at each scale."""

    kind: Literal["wavelet-frames"] = "wavelet-frames"
    title = "Wavelet frames"
    implementation = "classification.features.frames.FrameStatistics"


class Layout(PyramidSpec):
    """Which directions of edges and lines prevail in each cell of a grid, at each scale."""

    kind: Literal["layout"] = "layout"
    title = "Layout of edges"
    implementation = "classification.features.frames.EdgeLayout"

    cells: int = Field(4, ge=1, le=8, description="Cells along each side of the image.")


class LocalPatterns(PyramidSpec):
    """Histograms of which of a pixel's eight neighbours are clearly brighter, or darker."""

    kind: Literal["local-patterns"] = "local-patterns"
    title = "Local ternary patterns"
    implementation = "classification.features.patterns.TernaryPatterns"

    threshold: float = Field(
        0.5,
        ge=0,
        le=4,
        description="The least difference that counts, over the mean difference of neighbours. "
        "0 gives local binary patterns.",
    )

    @property
    def signed(self) -> bool:
        return False

    @property
    def scaling(self) -> Scaling:
        return "root"


class Blemishes(PyramidSpec):
    """The strongest spot, line and notch anywhere in the image, however few pixels it covers."""

    kind: Literal["blemishes"] = "blemishes"
    title = "Blemishes"
    implementation = "classification.features.blemishes.StrongestBlemishes"


class Colour(TextureSpec):
    """Histograms of colours and greys, over the whole image and over its middle."""

    kind: Literal["colour"] = "colour"
    title = "Colour histograms"
    implementation = "classification.features.colour.ColourHistograms"

    hues: int = Field(12, ge=3, le=36, description="Sectors of the colour circle.")

    @property
    def signed(self) -> bool:
        return False

    @property
    def scaling(self) -> Scaling:
        return "root"
