"""The presets with trained networks, from a folder to an answer."""

from pathlib import Path

COLUMNS = ("rgb", "glcm", "hue", "value")
MANUAL = Path(__file__).parents[3] / "docs" / "methods" / "mf-pcnn.md"
