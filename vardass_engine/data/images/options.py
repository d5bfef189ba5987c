"""How images become features."""

from dataclasses import dataclass

from vardass_engine.data.domain import PIXELS
from vardass_engine.settings import check_settings, setting


@dataclass(frozen=True)
class ImageOptions:
    backbone: str = setting("resnet18", f"The timm model that embeds images, or '{PIXELS}'.")
    backbone_weights: str | None = setting(
        None, "A safetensors file or state dict to use instead of the pretrained weights."
    )
    image_size: int | None = setting(
        None, "Side in pixels at which images are embedded. By default the backbone's own.", least=4
    )

    def __post_init__(self) -> None:
        check_settings(self)
