//! NARX, recurrent high-order and state-space models of dynamic systems.
