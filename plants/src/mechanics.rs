//! Laws that both rigs obey.

/// Viscous plus Coulomb friction, with tanh(v / `smoothing_speed`) in place of sign(v).
#[inline]
pub(crate) fn friction(viscous: f64, coulomb: f64, smoothing_speed: f64, speed: f64) -> f64 {
    viscous * speed + coulomb * libm::tanh(speed / smoothing_speed)
}

/// Limits `value` to ±`limit`. Unlike `f64::clamp`, it cannot panic on a limit that was never validated.
#[inline]
pub(crate) fn saturate(value: f64, limit: f64) -> f64 {
    if value.abs() > limit { limit.copysign(value) } else { value }
}

/// Solves M·a = f for the accelerations of two coupled coordinates.
#[inline]
pub(crate) fn accelerations(
    [[m11, m12], [m21, m22]]: [[f64; 2]; 2],
    [f1, f2]: [f64; 2],
) -> [f64; 2] {
    let determinant = m11 * m22 - m12 * m21;
    [(m22 * f1 - m12 * f2) / determinant, (m11 * f2 - m21 * f1) / determinant]
}

/// vᵀ·M·v / 2.
pub(crate) fn kinetic_energy([[m11, m12], [m21, m22]]: [[f64; 2]; 2], [v1, v2]: [f64; 2]) -> f64 {
    (m11 * v1 * v1 + (m12 + m21) * v1 * v2 + m22 * v2 * v2) / 2.0
}

/// 1/(tr M⁻¹D + √(tr M⁻¹K)), a lower bound on the time constants of M·q̈ + D·q̇ ± K·q = 0, for diagonal D and K.
pub(crate) fn time_constant(inertia: [[f64; 2]; 2], damping: [f64; 2], stiffness: [f64; 2]) -> f64 {
    let trace = |[a, b]: [f64; 2]| {
        accelerations(inertia, [a, 0.0])[0] + accelerations(inertia, [0.0, b])[1]
    };
    (trace(damping) + trace(stiffness).sqrt()).recip()
}
