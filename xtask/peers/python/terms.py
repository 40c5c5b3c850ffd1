"""scikit-learn's polynomial expansion, and fastcan's and SysIdentPy's term selection."""

import numpy as np
import sklearn
from fastcan import FastCan
from protocol import Array, Job, Outcome, fastest, serve, time_rows, timed
from sklearn.preprocessing import PolynomialFeatures
from sysidentpy.basis_function import Polynomial
from sysidentpy.model_structure_selection import FROLS


def expansion(job: Job, rows: Array) -> PolynomialFeatures:
    """Column by column is the faster order."""
    return PolynomialFeatures(job.size(1), order="F").fit(rows[:1])


def basis(job: Job) -> Outcome:
    rows = np.asfortranarray(job.rows(job.size(0)))
    expand = expansion(job, rows).transform
    if len(rows) == 1:
        return fastest(
            lambda: (time_rows(np.array([rows] * 100), expand), expand(rows))
        )

    def one_pass() -> Outcome:
        seconds, table = timed(lambda: expand(rows))
        return seconds, table[-1].copy()

    return fastest(one_pass)


def frols(job: Job) -> Outcome:
    rows, count = job.rows(job.size(0) + 1), job.size(2)
    table = expansion(job, rows[:, :-1]).transform(rows[:, :-1])[:, 1:]
    target = rows[:, -1].copy()
    if job.side == "SysIdentPy":
        # fastcan centres the columns itself, which is to choose the constant first.
        table -= table.mean(0)
        model = FROLS(basis_function=Polynomial(), err_tol=None)
        model.max_lag, centred = 0, (target - target.mean())[:, None]
        select = model.error_reduction_ratio
        return fastest(
            lambda: timed(lambda: 1 + select(table, centred, count)[1][:count])
        )
    selector = FastCan(count, eta=job.side.endswith("eta"), verbose=0)
    return fastest(lambda: timed(lambda: 1 + selector.fit(table, target).indices_))


if __name__ == "__main__":
    sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
    serve(basis=basis, frols=frols)
