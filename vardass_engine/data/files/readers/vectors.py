"""Table columns whose cells are whole vectors: lists, or text such as "[0.1, 0.2]"."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vardass_engine import limits
from vardass_engine.data.domain import Column
from vardass_engine.data.files import names
from vardass_engine.data.files.labels import decode_one_hot, is_one_hot
from vardass_engine.data.files.numerals import is_number, numeric_columns
from vardass_engine.data.files.options import ReadOptions
from vardass_engine.data.files.readers.array_names import choose_features
from vardass_engine.data.files.table import Matrix, Table, as_column, cell_text, is_numeric, is_text
from vardass_engine.errors import InputError

# What Python prints around a vector's numbers: brackets, quotes, tensor(…, device='cuda:0').
_WRAPPING = r"np\.\w+\(|tensor\(|array\(|, *(dtype|device|grad_fn)=.*|[\[\](){}']"
_ENTRY = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_BETWEEN_ENTRIES = r"[\s,;]+"


def unpack_vectors(table: Table, options: ReadOptions) -> Table:
    """Make a column of vectors the table's matrix, decode one-hot labels, and simplify the rest."""
    cells, vectors, unused = {}, {}, []
    for name, column in table.cells.items():
        if not is_numeric(column) and _is_written_vector(
            column := _simplify(_decoded(table, name))
        ):
            column = _parse_vectors(table.file, name, column)
        if not pa.types.is_nested(column.type):
            cells[name] = column
        elif names.find(name, options.ignore_columns) or not _holds_numbers(column.type):
            unused.append(Column(name, "ignored", "lists"))
        else:
            vectors[name] = column
    if len(vectors) > 1:
        for name in [name for name in vectors if _is_label(name, options)]:
            values = _stack(table, name, vectors.pop(name))
            if values.shape[1] > 1 and not is_one_hot(values):
                raise InputError(
                    f"{table.file}: {name!r} holds vectors that are not one-hot labels."
                )
            cells[name] = as_column(decode_one_hot(values) if values.shape[1] > 1 else values[:, 0])
    table = _merge_one_hot_columns(replace(table, cells=cells), options)
    if not vectors:
        return replace(table, unused=tuple(unused))
    wanted = next(
        (name for name in options.feature_columns if names.find(name, vectors)), options.array
    )
    chosen = choose_features(table.file, list(vectors), wanted)
    unused += [
        Column(name, "ignored", "another column of vectors") for name in vectors if name != chosen
    ]
    return replace(
        table, matrix=Matrix(chosen, _stack(table, chosen, vectors[chosen])), unused=tuple(unused)
    )


def _is_label(name: str, options: ReadOptions) -> bool:
    return names.names_label(names.key(name)) or bool(
        names.find(options.label_column or "", [name])
    )


def _decoded(table: Table, name: str) -> pa.ChunkedArray:
    """The column with a value in each row, where it holds numbers of a dictionary's entries."""
    column = table.cells[name]
    if not pa.types.is_dictionary(column.type):
        return column
    texts = (chunk for chunk in column.chunks if is_text(chunk.dictionary))
    lengths = (pc.binary_length(chunk.dictionary).take(chunk.indices) for chunk in texts)
    limits.require_memory(table.file, sum(pc.sum(own, min_count=0).as_py() for own in lengths))
    return column.cast(column.type.value_type)


def _simplify(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Down to numbers, truth values, text and lists."""
    if getattr(column.type, "value_type", None) == pa.string():  # numbers in quotes, perhaps
        written = pa.chunked_array([[str(cell or "") for cell in column.to_pylist()]])
        return written if _is_written_vector(written) else column
    if pa.types.is_decimal(column.type) or pa.types.is_null(column.type):
        return column.cast(pa.float64())
    if is_numeric(column) or pa.types.is_boolean(column.type) or pa.types.is_nested(column.type):
        return column
    if isinstance(column.type, pa.BaseExtensionType):
        return _simplify(pa.chunked_array([chunk.storage for chunk in column.chunks]))
    if column.type in (pa.binary(), pa.large_binary(), pa.binary_view()):
        return as_column([[b""]] * len(column))  # such as image bytes: ignored like any odd list
    if pa.types.is_string_view(column.type):
        return column.cast(pa.large_string())
    if is_text(column):
        return column
    return pa.chunked_array([list(map(cell_text, column.to_pylist()))], pa.string())


def _is_written_vector(column: pa.ChunkedArray) -> bool:
    first = next(filter(None, column[:20].to_pylist()), "") if is_text(column) else ""
    entries = re.split(_BETWEEN_ENTRIES, re.sub(_WRAPPING, "", first).strip())
    numbers = sum(bool(re.match(_ENTRY, entry)) for entry in entries)
    if re.fullmatch(r"(tensor\(|array\()?[\[({].*[, ].*[\])}]", first.strip(), re.DOTALL):
        return 2 * numbers > len(entries) > 1 and not is_number(first)
    return numbers == len(entries) >= 8


def _parse_vectors(file: str, name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Lists of numbers, with null for an entry that is not one."""
    if pc.any(pc.match_substring(column, "...")).as_py():
        raise InputError(
            f"{file}: the vectors in column {name!r} were saved cut short, with '...' for most "
            "values. Save them in full, as lists."
        )
    column = pc.utf8_trim(pc.replace_substring_regex(column, _WRAPPING, ""), " ,\n")
    column = pc.if_else(pc.equal(column, ""), None, column)
    chunks = []
    for lists in pc.split_pattern_regex(column, _BETWEEN_ENTRIES).chunks:
        entries = pc.if_else(pc.match_substring_regex(lists.values, _ENTRY), lists.values, None)
        chunks.append(
            pa.ListArray.from_arrays(lists.offsets, entries.cast("float64"), mask=lists.is_null())
        )
    return pa.chunked_array(chunks)


def _holds_numbers(kind: pa.DataType) -> bool:
    inner = getattr(kind, "value_type", None)
    return inner is not None and (
        pa.types.is_floating(inner) or pa.types.is_integer(inner) or _holds_numbers(inner)
    )


def _stack(table: Table, name: str, column: pa.ChunkedArray) -> np.ndarray:
    """(n, d); a missing vector becomes a row of NaN, which is reported like any bad cell."""
    present = pc.is_valid(column).to_numpy()
    lengths = pc.list_value_length(column).drop_null().to_numpy()
    if not len(lengths):
        raise InputError(f"{table.file}: column {name!r} has no vectors.")
    usual = int(np.median(lengths))
    if (odd := lengths != usual).any():
        row = table.row_number(int(np.flatnonzero(present)[odd.argmax()]))
        raise InputError(
            f"{table.file}: the vector in row {row}, column {name!r} has "
            f"{names.counted(lengths[odd.argmax()], 'value')} where others have {usual:,}."
        )
    while pa.types.is_nested(column.type):
        column = pc.list_flatten(column)
    # Concatenating copies, so the features are writable and outlive a memory-mapped file.
    flat = np.concatenate([chunk.to_numpy(zero_copy_only=False) for chunk in column.chunks])
    values = flat.reshape(len(lengths), -1)
    if present.all():
        return values
    padded = np.full((len(present), values.shape[1]), np.nan, np.result_type(values, np.float32))
    padded[present] = values
    return padded


def _merge_one_hot_columns(table: Table, options: ReadOptions) -> Table:
    """`label_cat`, `label_dog`, … as pandas.get_dummies writes them."""
    pattern = re.compile(r"(label|class|target|category|y)([ _.=-]+(?=.)|(?=\d))", re.IGNORECASE)
    group = [name for name in table.cells if pattern.match(name)]
    if (
        len(group) < 2
        or options.feature_columns
        or any(names.key(name) in names.LABELS for name in table.cells)
    ):
        return table
    numbers = numeric_columns(
        replace(table, cells={name: table.cells[name] for name in group}), "point"
    )
    if len(numbers) < len(group) or not is_one_hot(
        values := np.column_stack([column.to_numpy() for column in numbers.values()])
    ):
        return table
    classes = [pattern.sub("", name, count=1) for name in group]
    cells = {name: column for name, column in table.cells.items() if name not in group}
    cells["label"] = as_column(decode_one_hot(values, classes))
    return replace(table, cells=cells).noting(
        f"{names.listing(group)} were decoded as one-hot labels."
    )
