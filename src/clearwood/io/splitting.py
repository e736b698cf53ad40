"""The regular rows of a large CSV file, as Arrow would read them and in a third of its time."""

import numpy as np
import pyarrow as pa

from clearwood.io.layout import Part
from clearwood.kernels.delimited import COPIED, SCANNED, copy_cells, find_cells

_MOST_BYTES = 2**30  # so that every place fits in 32 bits


def split(separator: str, quote: str, width: int, text: str) -> tuple[Part, int] | None:
    """The rows in ``text``, whose first line is 0, and the number of its lines.

    None unless every row has ``width`` cells, and quotes only enclose whole ones.
    """
    data = np.frombuffer((text if text.endswith("\n") else text + "\n").encode(), np.uint8)
    if not SCANNED <= len(data) < _MOST_BYTES:
        return None
    ends, lines = np.empty(len(data), np.int32), np.empty(len(data) // width + 1, np.int32)
    sizes = np.full(width, COPIED, np.int32)
    rows, has_doubled = find_cells(data, ord(separator), ord(quote), ends, sizes, lines)
    if not rows:
        return None
    # Arrow's memory can be given back once the file has been read, where NumPy's would be kept.
    letters, numbers = map(pa.allocate_buffer, [sizes.sum(), 4 * width * (rows + 1)])
    offsets = np.frombuffer(numbers, np.int32).reshape(width, rows + 1)
    offsets[:, 0] = sizes.cumsum() - sizes
    copy_cells(data, ord(quote), has_doubled, ends, np.frombuffer(letters, np.uint8), offsets)
    filled = np.packbits(offsets[:, 1:] > offsets[:, :-1], axis=1, bitorder="little")
    columns = [
        pa.Array.from_buffers(pa.string(), rows, [pa.py_buffer(valid), pa.py_buffer(own), letters])
        for valid, own in zip(filled, offsets, strict=True)
    ]
    table = pa.Table.from_arrays(columns, list(map(str, range(width))))
    return Part(table, lines[:rows].astype(np.int64), []), int(lines[rows])
