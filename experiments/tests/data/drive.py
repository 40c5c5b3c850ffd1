"""Runs the exported plant.py over rows of u and y on standard input.

With an argument, it observes each y.
"""

import sys

from plant import Plant

rows: list[list[float]] = [[float(cell) for cell in line.split()] for line in sys.stdin]
inputs = len(Plant.INPUTS)
model = Plant(rows[0][:inputs])
for row in rows:
    print(*model.step(row[:inputs]).tolist())
    if len(sys.argv) > 1:
        model.observe(row[inputs:])
