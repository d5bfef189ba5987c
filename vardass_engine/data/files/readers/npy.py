"""What a NumPy file's headers claim, which NumPy would allocate before it read any values."""

import math
from pathlib import Path
from typing import IO
from zipfile import ZipFile

from numpy.lib import format as npy

from vardass_engine import limits


def require_fit(path: Path) -> None:
    """For `.npy` and `.npz`. Any other content is left for `np.load` to refuse."""
    with path.open("rb") as file:
        if file.peek(2)[:2] != b"PK":
            found = [(_claim(file), path.stat().st_size)]
        else:
            with ZipFile(file) as archive:
                limits.require_memory(path.name, limits.unpacked_size(path.name, archive))
                found = [(_claim(archive.open(m)), m.file_size) for m in archive.infolist()]
    limits.require_arrays(path.name, (claim for claim, _ in found))
    if any(math.prod(shape) * itemsize > size for (shape, itemsize), size in found):
        raise EOFError("it has fewer values than its header says")


def _claim(stream: IO[bytes]) -> limits.Claim:
    if stream.read(len(npy.MAGIC_PREFIX)) != npy.MAGIC_PREFIX:
        return (), 0
    is_first_version = stream.read(2)[0] == 1
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    return shape, 0 if dtype.hasobject else dtype.itemsize  # objects are never read
