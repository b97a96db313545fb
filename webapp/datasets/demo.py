"""A small data set, cut on the spot from photos that scikit-image ships."""

from importlib.resources import files
from pathlib import Path

from classification.data.decoding import decode
from classification.data.listing import Entry

NAME = "Demo surfaces"
SIDE, TILE = 512, 64  # pixels
PHOTOS = {
    "brick": "brick.png",
    "grass": "grass.png",
    "gravel": "gravel.png",
    "galaxies": "hubble_deep_field.jpg",
    "retina": "retina.jpg",
    "tissue": "ihc.png",
}
DESCRIPTION = (
    "Tiles of six freely licensed photos from scikit-image. Brick, grass and gravel: CC0. "
    "Hubble eXtreme Deep Field: NASA, public domain. Retina: Mikael Häggström, CC0. Tissue: "
    "Center for Microscopy and Molecular Imaging, no known copyright restrictions."
)


def write(folder: Path) -> list[Entry]:
    """Save the middle of each photo."""
    entries = []
    for label, name in PHOTOS.items():
        photo = decode((files("skimage") / "data" / name).read_bytes(), side=SIDE)
        left, top = ((length - SIDE) // 2 for length in photo.size)
        path = folder / f"{label}.png"
        photo.crop((left, top, left + SIDE, top + SIDE)).save(path)
        entries.append(Entry(f"{label}/{path.name}", str(path)))
    return entries
