"""Saving the docs' pictures, small enough to commit."""

import io
from pathlib import Path

from PIL import Image

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"


def save(figure, name, dpi=100, colours=128, folder=IMAGES):
    """Write a figure as a PNG with a palette, by default under docs/images, and return its path."""
    drawn = io.BytesIO()
    figure.savefig(drawn, format="png", dpi=dpi, facecolor="white", bbox_inches="tight")
    image = Image.open(drawn).convert("RGB")
    path = Path(folder, name).with_suffix(".png")
    path.parent.mkdir(parents=True, exist_ok=True)
    image.quantize(colours, Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE).save(path, optimize=True)
    return path
