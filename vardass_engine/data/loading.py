"""The one way in for a user's data, be it feature files or images."""

from collections.abc import Callable, Sequence

from vardass_engine.data.domain import Dataset, Embedding
from vardass_engine.data.files import loading as feature_files
from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.files.paths import FilePath, Files, as_paths
from vardass_engine.data.images.collection import holds_images
from vardass_engine.data.images.options import ImageOptions
from vardass_engine.data.images.recognition import could_be_manifest, is_manifest
from vardass_engine.errors import InputError

_READ_DEFAULTS, _IMAGE_DEFAULTS = ReadOptions(), ImageOptions()


def load_dataset(
    source: FilePath | Sequence[FilePath],
    target: Files = None,
    *,
    source_labels: Files = None,
    target_labels: Files = None,
    options: ReadOptions = _READ_DEFAULTS,
    images: ImageOptions = _IMAGE_DEFAULTS,
    embedding: Embedding | None = None,
    device: str = "auto",
    progress: Callable[[str, float], None] | None = None,
    min_rows: int = 2,
    expected: Sequence[str] | int | None = None,
) -> Dataset:
    """Read feature files, or read and embed images. Several paths on one side are pooled.

    `embedding` overrides `images`, to treat new images exactly as a saved run's were. For images,
    a labels file is a manifest. `progress(text, share)` may raise to stop the load.
    `expected` is the names of a model's features, or their number, to read new rows for it.

    Raises InputError for input that can't be used, and ChoiceNeededError for ambiguous input.
    """
    report = progress or (lambda text, share: None)
    sides = [as_paths(source) + as_paths(source_labels), as_paths(target) + as_paths(target_labels)]
    paths = sides[0] + sides[1]
    if not as_paths(source):
        raise InputError("No source file was given.")
    if not any(map(holds_images, paths)):
        report("Reading files", 0.0)
        # Features first: they may be huge, whereas reading a manifest twice costs little.
        try:
            dataset = feature_files.load_dataset(
                source,
                target,
                source_labels=source_labels,
                target_labels=target_labels,
                options=options,
                min_rows=min_rows,
                expected=expected,
            )
        except InputError:
            if not _has_manifest(source, target, options):
                raise
        else:
            may_list_images = not isinstance(expected, Sequence) and could_be_manifest(dataset)
            if not (may_list_images and _has_manifest(source, target, options)):
                report("Reading files", 1.0)
                return dataset

    from vardass_engine.data.images.loading import load_images

    return load_images(sides, options, embedding or images, device, report, min_rows)


def _has_manifest(source: Files, target: Files, options: ReadOptions) -> bool:
    return any(is_manifest(path, options) for path in as_paths(source) + as_paths(target))
