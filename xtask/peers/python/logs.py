"""Writes a log of a plant with two inputs in each format that dynid reads: logs.py ROWS..."""

import sys

import numpy as np
import polars as pl
from scipy.io import savemat
from scipy.signal import lfilter


def write(rows: int) -> None:
    rng = np.random.default_rng(rows)
    u, v = rng.uniform(-1, 1, (2, rows // 4)).repeat(4, axis=1)
    y = lfilter([0, 0.2, 0.1], [1, -1.3, 0.6], u + 0.3 * u * u - 0.4 * u * v + 0.5 * v)
    table = pl.DataFrame({"u": u, "v": v, "y": y + rng.normal(0, 0.02, rows)})
    stamps = np.datetime64("2024-01-01", "ms") + 100 * np.arange(rows)
    table.write_csv(f"{rows}.csv", float_precision=6)
    table.with_columns(time=stamps).write_csv(f"{rows}-dated.csv", float_precision=6)
    table.write_parquet(f"{rows}.parquet")
    table.head(rows // 10).write_excel(f"{rows // 10}.xlsx")
    np.save(f"{rows}.npy", table.to_numpy(order="c"))
    columns = {column.name: column.to_numpy() for column in table}
    savemat(f"{rows}.mat", columns, do_compression=True)


if __name__ == "__main__":
    for word in sys.argv[1:]:
        write(int(word))
