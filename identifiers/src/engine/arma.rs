//! The colour of a disturbance, and the Kalman filter that takes it off.

use super::prior::Prior;

/// The most poles, and the most zeros, of a disturbance.
pub const MAX_ARMA_ORDER: usize = 3;

pub(super) type Vector = [f64; MAX_ARMA_ORDER];
type Matrix = [Vector; MAX_ARMA_ORDER];

/// Bounds the partial autocorrelations to 0.9999, which no record of usual length can tell from a random walk.
const BOUND: f64 = 4.95;
const DECAYS: f64 = 100.0;

/// (1 − Σ aᵢ z⁻ⁱ) d = (1 − Σ mᵢ z⁻ⁱ) ε, with white ε. The default is white noise.
///
/// The parameters are the inverse tanh of each polynomial's partial autocorrelations, so every value gives a process
/// that is stationary and can be inverted (Jones 1980).
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Arma {
    poles: usize,
    /// Whether a fit leaves the first pole as it is.
    holds_pole: bool,
    pub(super) parameters: Vec<f64>,
}

impl Arma {
    /// From the coefficients a and m. Roots outside the unit circle are moved inside.
    pub fn new(ar: &[f64], ma: &[f64]) -> Self {
        Self {
            poles: ar.len(),
            holds_pole: false,
            parameters: [step_down(ar), step_down(ma)].concat(),
        }
    }

    /// White noise on a drift with the given time constant, which a fit does not change.
    pub(super) fn drift(time_constant: f64) -> Self {
        Self { holds_pole: true, ..Self::new(&[libm::exp(-1.0 / time_constant)], &[0.7]) }
    }

    /// The same with a pole at 1, which a fit does not change: a random walk.
    pub(super) fn walking(mut self) -> Self {
        (self.parameters[0], self.holds_pole) = (BOUND, true);
        self
    }

    /// The number of coefficients that Schwarz's criterion charges for. A random walk's pole is known, and its
    /// likelihood has already paid about half the price of the output's level.
    pub(super) fn freedom(&self) -> f64 {
        self.size() as f64 - 1.5 * f64::from(self.holds_pole && self.parameters[0] == BOUND)
    }

    /// The coefficients a.
    pub fn ar(&self) -> Vec<f64> {
        step_up(&self.parameters[..self.poles])
    }

    /// The coefficients m.
    pub fn ma(&self) -> Vec<f64> {
        step_up(&self.parameters[self.poles..])
    }

    /// The number of coefficients; 0 for white noise.
    pub fn size(&self) -> usize {
        self.parameters.len()
    }

    /// The number of states.
    pub fn order(&self) -> usize {
        self.poles.max(self.size() - self.poles)
    }

    /// The same in series with one more pole and one more zero.
    pub fn times(&self, pole: f64, zero: f64) -> Self {
        let product = |old: Vec<f64>, root: f64| {
            let at = |index: usize| old.get(index).copied().unwrap_or(0.0);
            let before = |index: usize| index.checked_sub(1).map_or(-1.0, at);
            (0..=old.len()).map(|index| at(index) - root * before(index)).collect::<Vec<_>>()
        };
        Self::new(&product(self.ar(), pole), &product(self.ma(), zero))
    }

    /// One pole may be as slow as it likes. The others must die away many times within the `rows`, or a slow
    /// oscillation could stand in for the response itself.
    pub(super) fn priors(&self, rows: usize) -> impl Iterator<Item = Prior> {
        let brief = libm::atanh((1.0 - DECAYS / rows as f64).max(0.5)).min(BOUND);
        let bound =
            move |index: usize| if (1..self.poles).contains(&index) { brief } else { BOUND };
        (0..self.size()).map(move |index| match index {
            0 if self.holds_pole => Prior::fixed(self.parameters[0]),
            _ => Prior::FLAT.within(-bound(index), bound(index)),
        })
    }
}

/// The Durbin-Levinson recursion.
fn step_up(parameters: &[f64]) -> Vec<f64> {
    parameters.iter().fold(Vec::new(), |old: Vec<f64>, &parameter| {
        let reflection = libm::tanh(parameter);
        let updated = old.iter().zip(old.iter().rev()).map(|(a, b)| a - reflection * b);
        updated.chain([reflection]).collect()
    })
}

fn step_down(coefficients: &[f64]) -> Vec<f64> {
    let Some((last, rest)) = coefficients.split_last() else { return Vec::new() };
    let reflection = last.clamp(-libm::tanh(BOUND), libm::tanh(BOUND));
    let undone = |(a, b): (&f64, &f64)| (a + reflection * b) / (1.0 - reflection * reflection);
    let mut parameters =
        step_down(&rest.iter().zip(rest.iter().rev()).map(undone).collect::<Vec<_>>());
    parameters.push(libm::atanh(reflection));
    parameters
}

/// The gains of the Kalman filter for d = w₀ + ε and w⁺ᵢ = aᵢ w₀ + wᵢ₊₁ + (aᵢ − mᵢ) ε, where ε has the variance 1.
///
/// It starts from the stationary distribution and runs on through gaps, so the likelihood is exact.
#[derive(Clone, Debug)]
pub(super) struct Filter {
    pub ar: Vector,
    /// The gain for the last row; 0 if it had no measurement.
    pub gain: Vector,
    /// One over the deviation of that row's innovation.
    pub scale: f64,
    input: Vector,
    covariance: Matrix,
    is_steady: bool,
}

impl Filter {
    pub fn new(arma: &Arma) -> Self {
        let padded = |values: Vec<f64>| -> Vector {
            std::array::from_fn(|index| values.get(index).copied().unwrap_or(0.0))
        };
        let (ar, ma) = (padded(arma.ar()), padded(arma.ma()));
        let input: Vector = std::array::from_fn(|i| ar[i] - ma[i]);
        let mut covariance = input.map(|a| input.map(|b| a * b));
        let mut power: Matrix = std::array::from_fn(|i| {
            std::array::from_fn(|j| if j == 0 { ar[i] } else { f64::from(j == i + 1) })
        });
        // Each pass doubles the terms of Σ Tᵏ g gᵀ Tᵏᵀ.
        for _ in 0..20 * usize::from(arma.size() > 0) {
            let later = product(&power, &transposed(&product(&power, &covariance)));
            let sums = covariance.as_flattened_mut().iter_mut();
            sums.zip(later.as_flattened()).for_each(|(sum, term)| *sum += term);
            power = product(&power, &power);
        }
        Self { ar, gain: input, scale: 1.0, input, covariance, is_steady: arma.size() == 0 }
    }

    /// Moves on to the next row.
    #[inline(always)]
    pub fn advance(&mut self, is_measured: bool) {
        if !(self.is_steady && (is_measured || self.input == [0.0; MAX_ARMA_ORDER])) {
            self.update(is_measured);
        }
    }

    fn update(&mut self, is_measured: bool) {
        let variance = 1.0 + self.covariance[0][0].max(0.0);
        let half = self.covariance.map(|row| self.shift(row));
        let shared: Vector = std::array::from_fn(|i| half[0][i] + self.input[i]);
        self.gain = shared.map(|value| if is_measured { value / variance } else { 0.0 });
        self.scale = variance.sqrt().recip();
        let moved = transposed(&half).map(|row| self.shift(row));
        self.covariance = std::array::from_fn(|i| {
            std::array::from_fn(|j| {
                moved[i][j] + self.input[i] * self.input[j] - self.gain[i] * shared[j]
            })
        });
        self.is_steady = is_measured && variance < 1.0 + 1e-11 && self.covariance[0][0] < 1e-11;
    }

    /// The next state, had nothing been measured.
    #[inline(always)]
    pub fn shift(&self, state: Vector) -> Vector {
        std::array::from_fn(|i| self.ar[i] * state[0] + state.get(i + 1).unwrap_or(&0.0))
    }

    /// Whether its gain stays as it is while every row is measured.
    #[inline(always)]
    pub fn is_steady(&self) -> bool {
        self.is_steady
    }

    /// Replaces measured values by their innovations, while it is steady. Nearly all of a fit's filtering is this.
    pub fn follow_steadily(&self, state: &mut Vector, values: &mut [f64]) {
        let (kept, gain): (Vector, _) =
            (std::array::from_fn(|i| self.ar[i] - self.gain[i]), self.gain);
        let [mut first, mut second, mut third] = *state;
        for value in values {
            let (measured, predicted) = (*value, first);
            *value = (measured - predicted) * self.scale;
            first = kept[0] * predicted + (gain[0] * measured + second);
            second = kept[1] * predicted + (gain[1] * measured + third);
            third = kept[2] * predicted + gain[2] * measured;
        }
        *state = [first, second, third];
    }

    /// Takes in the next row's `value`, if it has one, and returns the innovation.
    #[inline(always)]
    pub fn follow(&mut self, state: &mut Vector, value: Option<f64>) -> f64 {
        self.advance(value.is_some());
        let (innovation, next) = (value.map_or(0.0, |value| value - state[0]), self.shift(*state));
        *state = std::array::from_fn(|i| next[i] + self.gain[i] * innovation);
        innovation
    }
}

fn product(a: &Matrix, b: &Matrix) -> Matrix {
    a.map(|row| std::array::from_fn(|j| (0..MAX_ARMA_ORDER).map(|k| row[k] * b[k][j]).sum()))
}

fn transposed(matrix: &Matrix) -> Matrix {
    std::array::from_fn(|i| matrix.map(|row| row[i]))
}
