//! Recursive least squares, Kalman filters and least-squares solvers.
