from contextlib import suppress
from copy import deepcopy

import numpy as np
import pytest
import timm
import torch
from PIL import Image
from safetensors.torch import save_file

from vardass_engine.data.domain import Embedding
from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.images.embedding import Embedder
from vardass_engine.data.images.freezing import freeze
from vardass_engine.data.images.options import ImageOptions
from vardass_engine.data.images.winograd import WinogradConvolution
from vardass_engine.data.loading import load_dataset
from vardass_engine.data.store import open_dataset, save_dataset
from vardass_engine.errors import InputError
from vardass_engine.models.encoders import Encoder, small_cnn

TINY, SIDE = "test_resnet", 32


def random_model(name, **options):
    """With batch-norm that does something: a new ResNet's blocks are all the identity."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        model = timm.create_model(name, **options).eval()
        for layer in model.modules():
            if isinstance(layer, torch.nn.BatchNorm2d):
                for values in (layer.weight.data, layer.running_var):
                    values.uniform_(0.5, 1.5)
                for values in (layer.bias.data, layer.running_mean):
                    values.normal_(0, 0.1)
    return model


@pytest.fixture(scope="module")
def model():
    return random_model(TINY, num_classes=7)


@pytest.fixture
def weights(model, tmp_path):
    save_file(model.state_dict(), tmp_path / "weights.safetensors")
    return tmp_path / "weights.safetensors"


@pytest.fixture
def embed(weights):
    def embed(*paths, file=weights, name=TINY, side=SIDE, **keywords):
        images = ImageOptions(name, str(file), side)
        return load_dataset(*paths, images=images, device="cpu", **keywords)

    return embed


@pytest.fixture
def computed(monkeypatch):
    """The number of images in each set that reached the network."""
    counts, compute = [], Embedder._compute

    def counting(self, images, advance):
        counts.append(len(images))
        return compute(self, images, advance)

    monkeypatch.setattr(Embedder, "_compute", counting)
    return counts


def plain_features(model, files, side):
    config = timm.data.resolve_model_data_config(model, {"input_size": (3, side, side)})
    transform = timm.data.create_transform(**config)
    with torch.no_grad():
        maps = model.forward_features(torch.stack([transform(Image.open(f)) for f in files]))
        return model.forward_head(maps, pre_logits=True).numpy()


@pytest.mark.parametrize(("name", "side"), [(TINY, 32), ("test_convnext", 32), ("test_vit", None)])
def test_features_equal_a_plain_timm_pass(write, tree, embed, tmp_path, name, side):
    model, folder = random_model(name), write("pets", tree(), size=(40, 24))
    save_file(model.state_dict(), tmp_path / "own.safetensors")
    dataset = embed(folder, file=tmp_path / "own.safetensors", name=name, side=side)
    side = side or model.pretrained_cfg["input_size"][-1]
    expected = plain_features(model, [folder / path for path in tree()], side)
    np.testing.assert_allclose(dataset.source.features, expected, atol=1e-4)
    assert dataset.source.images.shape == (4, 24, 24, 3)
    assert (dataset.embedding.backbone, dataset.embedding.image_size) == (name, side)


def test_a_transformer_takes_another_size(write, tree, embed, tmp_path):
    model, folder = random_model("test_vit"), write("pets", tree())
    save_file(model.state_dict(), tmp_path / "vit.safetensors")
    rows = embed(folder, file=tmp_path / "vit.safetensors", name="test_vit", side=64).source
    model.set_input_size((64, 64))
    expected = plain_features(model, [folder / path for path in tree()], 64)
    np.testing.assert_allclose(rows.features, expected, atol=1e-4)


def test_interleaved_domains_keep_their_rows(write, tree, embed, model):
    paths = tree(classes=("cat", "dog", "eel"))
    folder = write("pets", paths)
    rows = [f"{path},{domain}" for path, domain in zip(paths, "cabcab", strict=True)]
    (folder / "list.csv").write_text("\n".join(["path,domain", *rows]))
    expected = plain_features(model, [folder / path for path in paths], SIDE)
    np.testing.assert_allclose(embed(folder / "list.csv").source.features, expected, atol=1e-4)


@pytest.mark.parametrize("name", ["resnet18", "resnet14t", "resnest14d"])
def test_freezing_keeps_the_features(name):
    encoder = Encoder(random_model(name, num_classes=0), 72, [0.5] * 3, [0.25] * 3)
    images = torch.from_numpy(np.random.default_rng(0).integers(0, 256, (4, 72, 72, 3), np.uint8))
    with torch.no_grad():
        expected, frozen = encoder(images), freeze(deepcopy(encoder), torch.device("cpu"))
        assert (frozen(images) - expected).abs().max() < 1e-5 * expected.abs().max()


@pytest.mark.parametrize("size", [(4, 4), (7, 9), (14, 5), (2, 2)])
def test_winograd_equals_direct_convolution(size):
    generator = torch.Generator().manual_seed(0)
    direct = torch.nn.Conv2d(5, 6, 3, padding=1).requires_grad_(False)
    maps = torch.randn(16, 5, *size, generator=generator)
    torch.testing.assert_close(WinogradConvolution(direct)(maps), direct(maps), atol=2e-5, rtol=0)


def test_the_cache_follows_content_and_settings(write, tree, zipped, embed, computed):
    folder = write("pets", tree("art/", "photo/", "sketch/"))
    everything = embed(folder).source.features
    assert computed == [4, 4, 4]
    swapped = embed(zipped(folder / "photo"), folder / "art")
    pooled = embed(folder, options=ReadOptions(target_domains=("photo",)))
    assert computed == [4, 4, 4]
    np.testing.assert_array_equal(swapped.source.features, everything[4:8])
    np.testing.assert_array_equal(pooled.source.features, np.delete(everything, range(4, 8), 0))
    Image.new("RGB", (8, 8)).save(folder / "art/cat/art1.png")
    changed = embed(folder).source
    assert computed == [4, 4, 4, 4]
    assert not changed.images[0].any()
    assert not np.allclose(embed(folder / "photo", side=48).source.features, everything[4:8])


def test_a_saved_embedding_treats_a_new_image_alike(write, tree, embed, weights):
    target = write("new", ["a.png", "b.png"], size=(50, 60))
    dataset = open_dataset(save_dataset(embed(write("old", tree()), target)))
    weights.unlink()
    alone = load_dataset(target / "b.png", embedding=dataset.embedding, device="cpu", min_rows=1)
    np.testing.assert_allclose(alone.source.features, dataset.target.features[1:], atol=1e-5)
    assert alone.embedding == dataset.embedding
    with pytest.raises(InputError, match="not stored here"):
        load_dataset(target, embedding=Embedding(TINY, SIDE, "0" * 24))


def test_progress_rises_and_a_stop_leaves_nothing_half_written(write, tree, embed, home):
    folder = write("pets", tree("art/", "photo/"))
    dataset, calls = None, 0
    while dataset is None:  # stop one call later each time, until a load finishes
        shares, calls = [], calls + 1

        def progress(text, share, shares=shares, calls=calls):
            shares.append(share)
            if len(shares) == calls:
                raise KeyboardInterrupt

        with suppress(KeyboardInterrupt):
            dataset = embed(folder, progress=progress)
        assert all(len(np.load(file)) == 4 for file in home.rglob("*.npy"))
        assert not list(home.rglob(".*"))
    assert (shares == sorted(shares), shares[0], shares[-1]) == (True, 0, 1)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda state: state,
        lambda state: {"epoch": 3, "state_dict": state, "optimizer": {"lr": 0.1}},
        lambda state: {"model": {f"module.{name}": values for name, values in state.items()}},
        lambda state: {f"_orig_mod.module.{name}": values for name, values in state.items()},
        lambda state: {"state_dict": {f"model.{name}": values for name, values in state.items()}},
        lambda state: {name: values for name, values in state.items() if "fc." not in name},
    ],
    ids=["plain", "checkpoint", "parallel", "compiled", "lightning", "headless"],
)
def test_state_dicts_equal_safetensors(write, tree, embed, model, tmp_path, wrap):
    folder = write("pets", tree())
    torch.save(wrap(model.state_dict()), tmp_path / "saved.pth")
    features = embed(folder, file=tmp_path / "saved.pth").source.features
    np.testing.assert_array_equal(features, embed(folder).source.features)


def test_unusable_backbones_and_weights_are_named(write, tree, embed, model, weights, tmp_path):
    folder = write("pets", tree())
    torch.save(model, tmp_path / "whole.pt")
    (tmp_path / "cut.safetensors").write_bytes(weights.read_bytes()[:5000])
    twins = {
        f"{twin}.{k}": v for twin in ("student", "teacher") for k, v in model.state_dict().items()
    }
    torch.save(twins, tmp_path / "twins.pt")
    for given, cause in [
        ({"file": tmp_path / "twins.pt"}, "several backbones"),
        ({"file": tmp_path / "whole.pt"}, "state_dict"),
        ({"file": tmp_path / "cut.safetensors"}, "not a whole safetensors"),
        ({"file": tmp_path / "absent.pt"}, "no file"),
        ({"name": "test_convnext"}, "not those of a test_convnext"),
        ({"name": "resnet19"}, "not the name of a timm backbone"),
        ({"name": "pixels"}, "has no weights"),
    ]:
        with pytest.raises(InputError, match=cause):
            embed(folder, **given)


def test_the_small_cnn_is_seeded_and_takes_grey_as_colour():
    grey = torch.arange(128, dtype=torch.uint8).reshape(2, 8, 8, 1)
    features = small_cnn(8, 0)(grey)
    torch.testing.assert_close(small_cnn(8, 0)(grey.expand(-1, -1, -1, 3)), features)
    assert not torch.allclose(small_cnn(8, 1)(grey), features)
