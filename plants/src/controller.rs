//! From measurements to inputs.

/// Chooses `U` inputs from `Y` measurements. A closure `|time, y| u` is a controller, and may keep state.
pub trait Controller<const Y: usize, const U: usize> {
    /// The input to hold from `time`, in seconds, until the next sample.
    fn control(&mut self, time: f64, measurement: &[f64; Y]) -> [f64; U];
}

impl<F: FnMut(f64, &[f64; Y]) -> [f64; U], const Y: usize, const U: usize> Controller<Y, U> for F {
    fn control(&mut self, time: f64, measurement: &[f64; Y]) -> [f64; U] {
        self(time, measurement)
    }
}

/// Plays one [signal](crate::signals) on each input and ignores the measurements. A signal that has ended gives 0.
#[derive(Debug, Clone)]
pub struct OpenLoop<S, const U: usize>(pub [S; U]);

impl<S: Iterator<Item = f64>, const Y: usize, const U: usize> Controller<Y, U> for OpenLoop<S, U> {
    fn control(&mut self, _: f64, _: &[f64; Y]) -> [f64; U] {
        self.0.each_mut().map(|signal| signal.next().unwrap_or(0.0))
    }
}
