//! Simulated rigs, controllers, sensors and excitation signals.
