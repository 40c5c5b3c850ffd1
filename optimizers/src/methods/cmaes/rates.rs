//! CMA-ES's weights and learning rates, which follow from the dimension d and the population N.

pub(super) struct Rates {
    /// wᵢ ∝ ln((N + 1)/2) − ln i for the better half, with the sum 1.
    pub weights: Vec<f64>,
    /// 1/Σwᵢ², the effective number of parents.
    pub parents: f64,
    /// χ, the mean length of a standard normal vector.
    pub normal_length: f64,
    /// c_σ.
    pub step_path: f64,
    /// d_σ.
    pub damping: f64,
    /// c_c.
    pub shape_path: f64,
    /// c₁.
    pub rank_one: f64,
    /// c_μ.
    pub rank_many: f64,
    /// The longest whitened step that is learnt from a point on a bound.
    pub longest_step: f64,
    /// Updates between decompositions. It exceeds 1 only where C changes too slowly to repay d³ operations a round.
    pub decomposition_gap: usize,
}

impl Rates {
    pub fn new(dimension: usize, population: usize) -> Self {
        let d = dimension as f64;
        let mut weights: Vec<_> = (1..=population / 2)
            .map(|i| libm::log((population + 1) as f64 / (2 * i) as f64))
            .collect();
        let total: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= total);
        let m = 1.0 / weights.iter().map(|weight| weight * weight).sum::<f64>();
        let step_path = (m + 2.0) / (d + m + 5.0);
        let rank_one = 2.0 / ((d + 1.3).powi(2) + m);
        let rank_many = (2.0 * (m - 2.0 + 1.0 / m) / ((d + 2.0).powi(2) + m)).min(1.0 - rank_one);
        Self {
            weights,
            parents: m,
            normal_length: d.sqrt() * (1.0 - 1.0 / (4.0 * d) + 1.0 / (21.0 * d * d)),
            step_path,
            damping: 1.0 + step_path + 2.0 * (((m - 1.0) / (d + 1.0)).sqrt() - 1.0).max(0.0),
            shape_path: (4.0 + m / d) / (d + 4.0 + 2.0 * m / d),
            rank_one,
            rank_many,
            longest_step: d.sqrt() + 2.0 * d / (d + 2.0),
            decomposition_gap: ((0.5 / (d * (rank_one + rank_many))) as usize).max(1),
        }
    }
}
