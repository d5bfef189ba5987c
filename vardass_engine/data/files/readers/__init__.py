"""A reader for each family of formats, chosen by the file's suffix."""

from collections.abc import Callable
from pathlib import Path

from vardass_engine import limits
from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.files.readers import (
    annotated,
    columnar,
    delimited,
    excel,
    hdf5,
    libsvm,
    matlab,
    tensors,
)
from vardass_engine.data.files.table import Table
from vardass_engine.errors import ChoiceNeededError, InputError

Reader = Callable[[Path, ReadOptions], list[Table]]


def _read_text(path: Path, options: ReadOptions) -> list[Table]:
    """Suffixes such as .txt and .dat serve both kinds of text file."""
    return (libsvm.read if libsvm.is_libsvm(path, options) else delimited.read)(path, options)


_TEXT: dict[str, Reader] = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt", ".dat", ".data"), _read_text),
    **dict.fromkeys((".libsvm", ".svm", ".svmlight"), libsvm.read),
    **dict.fromkeys((".jsonl", ".ndjson"), columnar.read_json_lines),
}
_READERS: dict[str, Reader] = {
    **_TEXT,
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), excel.read),
    **dict.fromkeys((".parquet", ".pq"), columnar.read_parquet),
    **dict.fromkeys((".feather", ".arrow"), columnar.read_feather),
    **dict.fromkeys((".npy", ".npz"), tensors.read_numpy),
    **dict.fromkeys((".pt", ".pth"), tensors.read_torch),
    ".safetensors": tensors.read_safetensors,
    ".mat": matlab.read,
    **dict.fromkeys((".h5", ".hdf5", ".hdf"), hdf5.read),
    ".h5ad": annotated.read,
}


def read_tables(path: Path, options: ReadOptions) -> list[Table]:
    """The file's table, or one for each domain that it stores separately."""
    name = path.name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    reader = (_TEXT if name.endswith(".gz") else _READERS).get(suffix)
    if not path.is_file():
        raise InputError(
            f"{path} is a folder, not a feature file."
            if path.is_dir()
            else f"There is no file {path}."
        )
    if reader is None:
        raise InputError(
            f"{path.name} is not a known kind of file. Use one of: {' '.join(_READERS)}"
        )
    if path.stat().st_size == 0:
        raise InputError(f"{path.name} is empty.")
    limits.require_size(path.name, path.stat().st_size, limits.FILE_BYTES)
    try:
        tables = reader(path, options)
    except InputError:
        raise
    except UnicodeError as error:
        raise ChoiceNeededError(
            f"{path.name} is not {options.encoding} text. Save it as UTF-8, or name its encoding.",
            "encoding",
            ("utf-8", "cp1252", "utf-16"),
        ) from error
    except MemoryError as error:
        raise InputError(f"{path.name} does not fit in the memory that is free.") from error
    except PermissionError as error:
        raise InputError(f"There is no permission to read {path}.") from error
    except Exception as error:  # each library has its own errors for a damaged file
        cause = str(error).partition("\n")[0][:200] or type(error).__name__
        raise InputError(
            f"{path.name} can't be read: it is truncated, damaged or not a {suffix} file ({cause})."
        ) from error
    if not all(map(len, tables)):
        raise InputError(f"{path.name} has no data rows.")
    limits.require_at_most(path.name, max(map(len, tables)), limits.ROWS, "rows")
    return tables
