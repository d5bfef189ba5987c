"""A million real feature vectors: ResNet-18's third stage, at each place of the Office photos."""

from pathlib import Path
from zipfile import ZipFile

import numpy as np
import torch
from PIL import Image

from vardass_engine.paths import home
from vardass_engine.randomness import stream
from vardass_engine.storage import cached_array

DOMAINS = ("amazon", "webcam")
SIDE = 464  # 29 × 29 places a photo, so that 1,253 photos give over a million rows


def patches(data: Path, rows: int, domain: str | None = None) -> tuple[np.ndarray, np.ndarray]:
    """`(rows, 256)` features in a random order, and the class of each one's photo."""
    parts = [_domain(data, name) for name in DOMAINS if domain in (None, name)]
    features, classes = (np.concatenate(part) for part in zip(*parts, strict=True))
    chosen = stream(rows, "patches").permutation(len(features))[:rows]
    return features[chosen], classes[chosen]


def _domain(data: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    with ZipFile(data / "office-caltech-images" / f"{name}.zip") as archive:
        photos = sorted(entry for entry in archive.namelist() if entry.endswith(".jpg"))
        file = home("benchmark") / f"patches-{name}.npy"
        features = cached_array(file, lambda: _embed(archive, photos))
    classes = np.unique([Path(photo).parent.name for photo in photos], return_inverse=True)[1]
    return features, classes.repeat(len(features) // len(photos))


@torch.inference_mode()
def _embed(archive: ZipFile, photos: list[str]) -> np.ndarray:
    import timm

    network = timm.create_model("resnet18", pretrained=True, features_only=True, out_indices=[3])
    prepare = timm.data.create_transform(SIDE, crop_pct=1)
    network.eval()
    maps = [
        network(prepare(Image.open(archive.open(photo)).convert("RGB"))[None])[0]
        for photo in photos
    ]
    return torch.cat([one[0].flatten(1).T for one in maps]).numpy()
