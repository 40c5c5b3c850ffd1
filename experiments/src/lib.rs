//! The dynid command: models from measured data, and two papers reproduced.
