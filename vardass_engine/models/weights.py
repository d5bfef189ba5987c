"""Reading a user's weights without running any code from the file."""

from pathlib import Path

from safetensors import safe_open
from safetensors.torch import load_file, save
from torch import Tensor

from vardass_engine import limits
from vardass_engine.errors import InputError
from vardass_engine.models.torch_file import load_torch_file
from vardass_engine.paths import home
from vardass_engine.storage import file_fingerprint, replacing

Weights = dict[str, Tensor]
_WRAPPERS = ("state_dict", "model_state_dict", "model")


def read_weights(path: Path) -> tuple[Weights, dict[str, str]]:
    """The tensors of a safetensors file or a saved state dict, and the file's metadata."""
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    limits.require_memory(path.name, path.stat().st_size)
    try:
        if path.suffix.lower() == ".safetensors":
            with safe_open(path, "pt") as file:
                # Copies, because Windows cannot move or delete a file that is still mapped.
                tensors = {name: values.clone() for name, values in load_file(path).items()}
                return tensors, file.metadata() or {}
        saved = load_torch_file(path)
        saved = next((saved[key] for key in _WRAPPERS if key in saved), saved)
        # DataParallel and torch.compile each put a prefix on every name.
        return {
            name.removeprefix("module.").removeprefix("_orig_mod."): values.detach()
            for name, values in saved.items()
        }, {}
    except limits.LimitError:
        raise
    except Exception as error:  # each library has its own errors for a damaged file
        raise InputError(
            f"{path.name} is not a whole safetensors file or a state dict of plain tensors. A "
            "pickled model could run code, so save its state_dict() instead."
        ) from error


def write_weights(path: Path, weights: Weights, metadata: dict[str, str] | None = None) -> None:
    # Copies, because safetensors refuses views that share memory.
    own = {k: v.to("cpu", copy=True).contiguous() for k, v in weights.items()}
    with replacing(path) as draft:
        draft.write_bytes(save(own, metadata))  # save_file would hide a full disk's OSError


def store_backbone_weights(path: Path) -> str:
    """Keep a copy under its hash, so that runs and models can name it after the file is gone."""
    weights, _ = read_weights(path)
    key = file_fingerprint(path)
    write_weights(home("backbones") / f"{key}.safetensors", weights)
    return key


def stored_backbone_weights(key: str | None) -> Weights | None:
    if key is None:
        return None
    stored = {file.stem: file for file in home("backbones").iterdir()}
    if key not in stored:
        raise InputError(
            "These features came from local backbone weights that are not stored here. Load "
            "images once with that weights file."
        )
    return load_file(stored[key])
