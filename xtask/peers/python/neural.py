"""jax-sysid's fit of the residual network in its README. The answer is each test's RMSE."""

import jax
import numpy as np
from jax_sysid.models import Model
from protocol import Array, Job, Outcome, read_signals, serve, timed

STATES, UNITS = 6, 12
# L-BFGS stops after this many passes over the training rows, or this many rows in all.
MOST_PASSES, MOST_ROWS = 3000, 40_000_000


def advance(x: jax.Array, u: jax.Array, params: list[jax.Array]) -> jax.Array:
    a, b, _, w1, w2, w3, b1, b2, *_ = params
    return a @ x + b @ u + w3 @ jax.nn.sigmoid(w1 @ x + w2 @ u + b1) + b2


def output(x: jax.Array, u: jax.Array, params: list[jax.Array]) -> jax.Array:
    _, _, c, *_, w4, w5, b3, b4 = params
    return c @ x + w5 @ jax.nn.sigmoid(w4 @ x + b3) + b4


def first_weights() -> list[Array]:
    normal, n, h = np.random.default_rng(0).normal, STATES, UNITS
    linear = [0.5 * np.eye(n), normal(0, 0.1, (n, 1)), normal(0, 0.1, (1, n))]
    states = [normal(0, 0.1, (h, n)), normal(0, 0.5, (h, 1)), normal(0, 0.5, (n, h))]
    outputs = [normal(0, 0.5, (h, n)), normal(0, 0.5, (1, h)), np.zeros(h), np.zeros(1)]
    return [*linear, *states, np.zeros(h), np.zeros(n), *outputs]


def fit(job: Job) -> Outcome:
    records, warmup = [read_signals(path) for path in job.files("train")], job.size(1)
    all_u, all_y = (np.concatenate(column) for column in zip(*records, strict=True))

    def standardised(u: Array, y: Array) -> tuple[Array, Array]:
        return (u - all_u.mean()) / all_u.std(), (y - all_y.mean()) / all_y.std()

    inputs, outputs = zip(*(standardised(*record) for record in records), strict=True)
    model = Model(STATES, 1, 1, state_fcn=advance, output_fcn=output)
    model.init(params=first_weights())
    model.loss(rho_x0=1e-4, rho_th=min(1e-4, 0.1 / len(all_u)))
    passes = min(MOST_PASSES, MOST_ROWS // len(all_u))
    model.optimization(adam_epochs=0, lbfgs_epochs=passes, iprint=-1)
    seconds, _ = timed(lambda: model.fit(list(outputs), list(inputs)))

    def error(u: Array, y: Array) -> float:
        state = model.learn_x0(u[:warmup], y[:warmup], verbosity=False)
        residuals = (model.predict(state, u)[0] - y)[warmup:]
        return float(all_y.std() * np.sqrt(np.mean(np.square(residuals))))

    tests = [standardised(*read_signals(path)) for path in job.files("test")]
    return seconds, np.array([error(*test) for test in tests])


if __name__ == "__main__":
    serve(fit=fit)
