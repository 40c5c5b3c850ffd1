"""Writes the samples beside it, so that the readers are not tested against themselves.

Needs numpy, scipy, pandas, pyarrow, openpyxl and xlsxwriter. Each file holds the same four rows, a quarter of a second apart.
"""

import datetime as dt
import decimal
import os
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter
from scipy import io, sparse

os.chdir(Path(__file__).parent)
T, U, Y = np.arange(4) / 4, np.array([1, -2, 3, 70000]), np.array([0.5, 1.25, -3.5, 8])
# Two days are absent before the last two rows.
STAMPS = [dt.datetime(2024, 1, 5 + 2 * (k > 1), 8, 0, 0, 250000 * k) for k in range(4)]

channels = np.array([(np.c_[U, Y],), (Y,)], dtype=[("values", "O")])
workspace = {
    "t": np.arange(7.0),
    "note": "text",
    "pattern": sparse.eye(5).tocsc(),
    "spectrum": Y * 1j,
    "cube": np.zeros((2, 3, 4)),
    "counts": U.astype(np.int32),
    "log": {"time": T, "u": U * 1.0, "inner": {"y": Y.astype(np.float32)}, "empty": []},
    "other": {
        "Ts": 2.0,
        "u": np.arange(6.0),
        "cells": np.array([Y, "a"], dtype=object),
    },
    "scope": {"signals": channels},
}
io.savemat("workspace.mat", workspace)
io.savemat("packed.mat", workspace, do_compression=True)
io.savemat(
    "version4.mat",
    {"note": "text", "t": T, "u": U.astype(np.int32), "y": Y},
    format="4",
)

table = np.rec.fromarrays(
    [T, ["a"] * 4, U.astype(">i4"), Y.astype("f2")], names="t,label,u,y"
)
np.save("structured.npy", table)
stamps = np.datetime64("2024-01-05") + (T * 1000).astype("m8[ms]")
np.savez_compressed(
    "arrays.npz", stamp=stamps, u=U, y=Y.astype("f2"), both=np.c_[U, Y], meta={}
)

frame = pd.DataFrame({"u": U, "y": Y})
frame.set_index(pd.DatetimeIndex(stamps)).to_parquet("date_index.parquet")
frame.set_index(pd.to_timedelta(T, "s")).to_parquet("duration_index.parquet")
types = {
    "u": U,
    "y": pa.array(map(decimal.Decimal, Y), pa.decimal128(10, 4)),
    "half": Y.astype("f2"),
    "time_ms": pa.array((T * 1000).astype("m8[ms]")),
    "day": [stamp.date() for stamp in STAMPS],
    "clock": [stamp.time() for stamp in STAMPS],
    "packed": [93058, 93059, 93100, 93101],
}
pq.write_table(pa.table(types), "types.parquet")
counts = pa.array([1, None, 3, 100])
decimals = [pa.decimal32(8, 2), pa.decimal64(12, 2), pa.decimal256(50, 2)]
kinds = {
    kind: counts.cast(kind) for kind in ["i1", "i2", "i4", "u1", "u2", "u4", "u8", "f4"]
}
kinds |= {
    f"decimal{kind.bit_width}": pa.array(counts.tolist(), kind) for kind in decimals
}
kinds |= {
    "text": counts.cast("string"),
    "category": counts.cast("string").dictionary_encode(),
    "levels": counts.dictionary_encode(),
    "flag": [True, None, False, True],
    "nothing": pa.nulls(4),
    "list": [[1]] * 4,
    "struct": [{"a": 1, "b": 2}] * 4,
    "clock": pa.array([0, 2, 4, 6], pa.time32("s")),
    "zoned": pa.array([0, 2, 4, 6], pa.timestamp("s", "Europe/Berlin")),
    "elapsed": pa.array([0, 2, 4, 6], pa.duration("s")),
}
codecs = dict(zip(kinds, ["snappy", "gzip", "brotli", "lz4", "zstd"]))
pq.write_table(
    pa.table(kinds),
    "kinds.parquet",
    row_group_size=3,
    compression=codecs,
    write_statistics=False,
)

book = openpyxl.Workbook()
book.active.append(["Date", "Time", "u", "y", "twice"])
for row, (stamp, u, y) in enumerate(zip(STAMPS, U, Y), 2):
    book.active.append([stamp.date(), stamp.time(), u, y, f"=2*C{row}"])
book.save("no_results.xlsx")

with xlsxwriter.Workbook("zero_results.xlsx") as book:
    sheet = book.add_worksheet()
    sheet.write_row(0, 0, ["u", "twice", "less_one"])
    for row, u in enumerate(U, 1):
        sheet.write_row(row, 0, [u, f"=2*A{row + 1}"])
        sheet.write_formula(row, 2, f"=A{row + 1}-1", None, int(u) - 1)
