"""Opens every Parquet file under the current folder with pandas and with polars, which must agree."""

from pathlib import Path

import pandas as pd
import polars as pl

paths = sorted(Path().rglob("*.parquet"))
assert paths, "there is no table"
for path in paths:
    ours, theirs = pd.read_parquet(path), pl.read_parquet(path).to_pandas()
    pd.testing.assert_frame_equal(ours, theirs, check_exact=True, obj=str(path))
    assert len(ours.columns) > 0, path
print(f"{len(paths)} tables")
