"""Tables whose cells carry their own types: Parquet, Feather and JSON Lines."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa

from vardass_engine import limits
from vardass_engine.data.files.names import is_usual
from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.files.readers.layout import unique_names
from vardass_engine.data.files.readers.text import count_lines, open_text
from vardass_engine.data.files.readers.vectors import unpack_vectors
from vardass_engine.data.files.table import Table, cell_text, is_text
from vardass_engine.errors import InputError


def read_parquet(path: Path, options: ReadOptions) -> list[Table]:
    from pyarrow import parquet

    with parquet.ParquetFile(path, memory_map=True) as file:
        _require_parquet_fit(path.name, file)
        about, texts = file.metadata, [f.name for f in file.schema_arrow if is_text(f)]
    # As dictionaries, in which a text that fills every row is held once until it is measured.
    with parquet.ParquetFile(path, metadata=about, memory_map=True, read_dictionary=texts) as file:
        return [_from_arrow(path.name, file.read(), options)]


def read_feather(path: Path, options: ReadOptions) -> list[Table]:
    from pyarrow.dataset import dataset

    with pa.memory_map(str(path)) as file:
        # Hugging Face's .arrow files are streams, which lack the file format's signature.
        is_stream = file.read_at(6, 0) != b"ARROW1"
        reader = (pa.ipc.open_stream if is_stream else pa.ipc.open_file)(file)
        if not is_stream:
            _require_fit(path.name, dataset(path, format="ipc").count_rows(), reader.schema)
        content = reader.read_all()
    _require_fit(path.name, len(content), content.schema)
    content.validate(full=True)  # a bad offset would read outside the file
    return [_from_arrow(path.name, content, options)]


def read_json_lines(path: Path, options: ReadOptions) -> list[Table]:
    count_lines(path)
    with open_text(path, options) as file:
        records = {
            number: _flatten(record if isinstance(record, dict) else {"vector": record})
            for number, record in _records(path.name, file)
        }
    keys = list(dict.fromkeys(name for record in records.values() for name in record))
    limits.require_table(path.name, len(records), len(keys))
    columns = [column_of([record.get(name) for record in records.values()]) for name in keys]
    cells = dict(zip(unique_names(keys), columns, strict=True))
    return [unpack_vectors(Table(path.name, cells, row_numbers=np.array(list(records))), options)]


def column_of(values: Sequence[object]) -> pa.ChunkedArray:
    """Typed if the cells agree on a type, and otherwise text, to be judged cell by cell."""
    cells = [None if isinstance(value, str) and not value.strip() else value for value in values]
    try:
        return pa.chunked_array([pa.array(cells)])
    except (pa.ArrowException, OverflowError):
        return pa.chunked_array([list(map(cell_text, values))])


def _records(name: str, file: IO[str]) -> Iterator[tuple[int, object]]:
    """Each record with its line's number, or with its place if the file is one array of them."""
    is_array = re.match(r"\s*\[\s*[{\[]", file.read(256))
    file.seek(0)
    for number, text in enumerate([file.read()] if is_array else file, 1):
        if not text.strip() or text.lstrip().startswith(("#", "//", "```")):
            continue
        try:
            content = json.loads(text.rstrip())
        except json.JSONDecodeError as error:
            raise InputError(
                f"{name}: line {number + error.lineno - 1} is not complete, valid JSON "
                f"({error.msg}). Each line needs one record; the file may be truncated."
            ) from error
        yield from enumerate(content, 1) if is_array else [(number, content)]


def _flatten(record: dict, prefix: str = "") -> dict[str, object]:
    flat: dict[str, object] = {}
    for name, value in record.items():
        flat |= (
            _flatten(value, f"{prefix}{name}.")
            if isinstance(value, dict)
            else {prefix + name: value}
        )
    return flat


def _require_parquet_fit(name: str, file: Any) -> None:
    """Only the row groups' own counts are what is read, and they alone tell how long lists are."""
    groups = [file.metadata.row_group(at) for at in range(file.num_row_groups)]
    _require_fit(name, sum(group.num_rows for group in groups), file.schema_arrow)
    lists = [at for at, column in enumerate(file.schema) if column.max_repetition_level]
    listed = sum(group.column(at).num_values for group in groups for at in lists)
    limits.require_memory(name, max(4 * listed, sum(group.total_byte_size for group in groups)))


def _require_fit(name: str, rows: int, schema: pa.Schema) -> None:
    limits.require_table(name, rows, len(schema), itemsize=1)
    limits.require_memory(name, rows * sum(map(_cell_bytes, schema.types)))


def _cell_bytes(kind: pa.DataType) -> int:
    if pa.types.is_fixed_size_list(kind):
        return kind.list_size * _cell_bytes(kind.value_type)
    if pa.types.is_struct(kind):
        return sum(_cell_bytes(field.type) for field in kind)
    return max(kind.bit_width // 8, 1) if pa.types.is_primitive(kind) and kind != pa.null() else 8


def _from_arrow(file: str, content: pa.Table, options: ReadOptions) -> Table:
    indexes = (content.schema.pandas_metadata or {}).get("index_columns", ())
    content = content.flatten()
    cells = dict(zip(unique_names(content.column_names), content.columns, strict=True))
    aliases = {name: "index" for name in indexes if isinstance(name, str) and not is_usual(name)}
    return unpack_vectors(Table(file, cells, aliases=aliases), options)
