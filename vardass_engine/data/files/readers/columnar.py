"""Tables whose cells carry their own types: Parquet, Feather and JSON Lines."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from vardass_engine.data.files.names import is_usual
from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.files.readers.layout import unique_names
from vardass_engine.data.files.readers.text import open_text
from vardass_engine.data.files.readers.vectors import unpack_vectors
from vardass_engine.data.files.table import Table, cell_text
from vardass_engine.errors import InputError


def read_parquet(path: Path, options: ReadOptions) -> list[Table]:
    from pyarrow import parquet

    with parquet.ParquetFile(path, memory_map=True) as file:
        return [_from_arrow(path.name, file.read(), options)]


def read_feather(path: Path, options: ReadOptions) -> list[Table]:
    with pa.memory_map(str(path)) as file:
        # Hugging Face's .arrow files are streams, which lack the file format's signature.
        is_stream = file.read_at(6, 0) != b"ARROW1"
        content = (pa.ipc.open_stream if is_stream else pa.ipc.open_file)(file).read_all()
    return [_from_arrow(path.name, content, options)]


def read_json_lines(path: Path, options: ReadOptions) -> list[Table]:
    records, numbers = [], []
    with open_text(path, options) as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            try:
                record = json.loads(line)
            except json.JSONDecodeError as error:
                raise InputError(
                    f"{path.name}: line {number} is not one complete JSON value ({error.msg}). "
                    "Each line needs one record; the file may be truncated."
                ) from error
            records.append(_flatten(record if isinstance(record, dict) else {"vector": record}))
            numbers.append(number)
    keys = list(dict.fromkeys(name for record in records for name in record))
    columns = [column_of([record.get(name) for record in records]) for name in keys]
    cells = dict(zip(unique_names(keys), columns, strict=True))
    return [unpack_vectors(Table(path.name, cells, row_numbers=np.array(numbers)), options)]


def column_of(values: Sequence[object]) -> pa.ChunkedArray:
    """Typed if the cells agree on a type, and otherwise text, to be judged cell by cell."""
    try:
        return pa.chunked_array(
            [
                pa.array(
                    [
                        None if isinstance(value, str) and not value.strip() else value
                        for value in values
                    ]
                )
            ]
        )
    except (pa.ArrowException, OverflowError):
        return pa.chunked_array([list(map(cell_text, values))])


def _flatten(record: dict, prefix: str = "") -> dict[str, object]:
    flat = {}
    for name, value in record.items():
        flat |= (
            _flatten(value, f"{prefix}{name}.")
            if isinstance(value, dict)
            else {prefix + name: value}
        )
    return flat


def _from_arrow(file: str, content: pa.Table, options: ReadOptions) -> Table:
    indexes = (content.schema.pandas_metadata or {}).get("index_columns", ())
    content = content.flatten()
    cells = dict(zip(unique_names(content.column_names), content.columns, strict=True))
    aliases = {name: "index" for name in indexes if isinstance(name, str) and not is_usual(name)}
    return unpack_vectors(Table(file, cells, aliases=aliases), options)
