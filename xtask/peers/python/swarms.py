"""mealpy's ant lion and the bwo package's black widow, on the problem of ../problems.rs."""

import random
from collections.abc import Callable, Sequence

import numpy as np
from bwo import minimize
from mealpy import ALO, FloatVar
from protocol import Job, Outcome, serve, timed

POPULATION, ROUNDS = 50, 100
Objective = Callable[[Sequence[float]], float]


def per_call(run: Callable[[Objective], float]) -> Outcome:
    calls = 0

    def objective(x: Sequence[float]) -> float:
        nonlocal calls
        calls += 1
        return (x[0] - 1) ** 2 + (x[-1] + 2) ** 2

    seconds, best = timed(lambda: run(objective))
    return seconds / calls, np.array([best])


def alo(job: Job) -> Outcome:
    bounds = FloatVar(lb=[-5.0] * job.size(0), ub=[5.0] * job.size(0))
    problem = {"bounds": bounds, "minmax": "min", "log_to": None}
    solve = ALO.OriginalALO(ROUNDS - 1, POPULATION).solve
    return per_call(lambda f: solve({"obj_func": f, **problem}, seed=1).target.fitness)


def bwo(job: Job) -> Outcome:
    random.seed(1)
    bounds = [(-5.0, 5.0)] * job.size(0)
    # A round has 30 families with a child for each coordinate, and 20 mutants.
    rounds = 1 + POPULATION * ROUNDS // (30 * len(bounds) + 20)
    return per_call(
        lambda f: minimize(f, bounds=bounds, npop=POPULATION, maxiter=rounds)[0]
    )


if __name__ == "__main__":
    serve(alo=alo, bwo=bwo)
