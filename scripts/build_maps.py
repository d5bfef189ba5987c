"""Rebuild the UMAP maps of the built-in digit pairs: `python scripts/build_maps.py`."""

from vardass_engine.data.builtin import DIGIT_PAIRS, digits
from vardass_engine.data.store import save_dataset
from vardass_engine.exploring.view import input_view
from vardass_engine.projection.maps import SHIPPED, map_name
from vardass_engine.projection.settings import UmapSettings
from vardass_engine.projection.umap_fit import fit_umap
from vardass_engine.storage import write_array


def main() -> None:
    for old in SHIPPED.glob("*.npy"):
        old.unlink()
    for pair in DIGIT_PAIRS:
        dataset, settings = digits(pair), UmapSettings()
        view = input_view(dataset, save_dataset(dataset))
        points = fit_umap(view.features[view.drawn], settings)
        write_array(SHIPPED / map_name(view.key, settings), points)
        print(pair, len(points))


if __name__ == "__main__":
    main()
