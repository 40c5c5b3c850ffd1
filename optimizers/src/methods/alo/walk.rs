//! The ants' random walks, drawn in constant time.
//!
//! An ant needs only W = (Xₖ − min X)/(max X − min X) of a fair ±1 walk X₀..X_T. Cut the walk at k and
//! measure both halves from there: they do not affect each other, and W = depth/(depth + height), where each is the
//! larger of the two halves'. So two draws from tables of (depth, height) replace T steps.

use crate::Generator;
use crate::kernel::vectorized;
use rand::Rng;
use std::sync::OnceLock;

/// Longer walks are stretched from one of this length, since the tables grow as its cube.
const LONGEST_TABLE: usize = 128;

/// Far below what a draw of 32 bits can resolve.
const NEGLIGIBLE: f64 = 1e-13;

/// How far a walk goes below and above its start.
type Extent = [u8; 2];

/// The distribution of W at one step.
pub(super) struct Walks {
    past: Leg,
    future: Leg,
}

impl Walks {
    pub fn new(step: usize, steps: usize) -> Self {
        Self { past: Leg::new(step), future: Leg::new(steps - step) }
    }

    pub fn fill(&self, rng: &mut Generator, walks: &mut [f64]) {
        let (past, future) = (self.past, self.future);
        if past.stretch.max(future.stretch) > Leg::UNSTRETCHED {
            fill_with(rng, walks, |rng| {
                [past.draw_long(rng.next_u64()), future.draw_long(rng.next_u64())]
            });
        } else {
            fill_with(rng, walks, |rng| {
                let bits = rng.next_u64();
                [past.draw(bits as u32), future.draw((bits >> 32) as u32)]
            });
        }
    }
}

/// The look-ups are scalar, so they go through a block and leave the arithmetic to vectors.
fn fill_with<T: Copy + Default + Into<i32>>(
    rng: &mut Generator,
    walks: &mut [f64],
    draw: impl Fn(&mut Generator) -> [[T; 2]; 2],
) {
    const BLOCK: usize = 256;
    let (mut pasts, mut futures) = ([[T::default(); 2]; BLOCK], [[T::default(); 2]; BLOCK]);
    for walks in walks.chunks_mut(BLOCK) {
        // A local copy stays in registers.
        let mut local = rng.clone();
        for (past, future) in pasts[..walks.len()].iter_mut().zip(&mut futures) {
            [*past, *future] = draw(&mut local);
        }
        *rng = local;
        vectorized!({
            for ((walk, past), future) in walks.iter_mut().zip(&pasts).zip(&futures) {
                let farthest = |side: usize| i32::max(past[side].into(), future[side].into());
                *walk = f64::from(farthest(0)) / f64::from(farthest(0) + farthest(1));
            }
        });
    }
}

/// The walk on one side of the present step.
#[derive(Clone, Copy)]
struct Leg {
    slots: &'static [Slot],
    /// √(steps / steps of the table), in units of 2⁻¹⁶.
    stretch: u64,
}

impl Leg {
    const UNSTRETCHED: u64 = 1 << 16;

    fn new(steps: usize) -> Self {
        let ratio = (steps as f64 / LONGEST_TABLE as f64).clamp(1.0, 1e12);
        let stretch = (ratio.sqrt() * Self::UNSTRETCHED as f64) as u64;
        Self { slots: &Table::of(steps.min(LONGEST_TABLE)).slots, stretch }
    }

    #[inline(always)]
    fn draw(self, bits: u32) -> Extent {
        let scaled = u64::from(bits) * self.slots.len() as u64;
        let slot = &self.slots[(scaled >> 32) as usize];
        slot.extents[usize::from(scaled as u32 >= slot.threshold)]
    }

    /// A walk's extremes are the whole parts of those of a Brownian motion, which grow as √steps. So each gets a
    /// uniform fraction, is stretched and is rounded down again.
    #[inline(always)]
    fn draw_long(self, bits: u64) -> [i32; 2] {
        let [depth, height] = self.draw(bits as u32);
        let stretch = |whole: u8, fraction: u64| {
            (((u64::from(whole) << 16 | fraction) * self.stretch) >> 32) as i32
        };
        [stretch(depth, bits >> 48), stretch(height, bits >> 32 & 0xFFFF)]
    }
}

/// One column of an alias table: the first extent below the threshold, and the second from there on.
struct Slot {
    threshold: u32,
    extents: [Extent; 2],
}

/// The distribution of the extent for one number of steps.
struct Table {
    chances: Vec<(Extent, f64)>,
    slots: Vec<Slot>,
}

impl Table {
    /// Built on first use, and shared by all runs.
    fn of(steps: usize) -> &'static Self {
        static TABLES: [OnceLock<Table>; LONGEST_TABLE + 1] =
            [const { OnceLock::new() }; LONGEST_TABLE + 1];
        TABLES[steps].get_or_init(|| {
            let chances = if steps == 0 {
                vec![([0, 0], 1.0)]
            } else {
                Self::of(steps - 1).one_step_longer(steps + 1)
            };
            Self { slots: alias_slots(&chances), chances }
        })
    }

    /// Puts a step in front of each walk. The new extents are below `side`.
    fn one_step_longer(&self, side: usize) -> Vec<(Extent, f64)> {
        let mut grid = vec![0.0; side * side];
        for &(extent, chance) in &self.chances {
            let [depth, height] = extent.map(usize::from);
            grid[depth.saturating_sub(1) * side + height + 1] += chance / 2.0;
            grid[(depth + 1) * side + height.saturating_sub(1)] += chance / 2.0;
        }
        let cells = grid.into_iter().enumerate().filter(|&(_, chance)| chance > NEGLIGIBLE);
        cells.map(|(cell, chance)| ([(cell / side) as u8, (cell % side) as u8], chance)).collect()
    }
}

/// Vose's alias method. rand_distr's table spends two random words on a draw, where this one spends half of one.
fn alias_slots(chances: &[(Extent, f64)]) -> Vec<Slot> {
    let mut slots: Vec<_> =
        chances.iter().map(|&(extent, _)| Slot { threshold: 0, extents: [extent; 2] }).collect();
    let mut loads: Vec<_> =
        chances.iter().map(|(_, chance)| chance * chances.len() as f64).collect();
    let (mut light, mut heavy): (Vec<_>, Vec<_>) =
        (0..chances.len()).partition(|&index| loads[index] < 1.0);
    while let (Some(taker), Some(&giver)) = (light.pop(), heavy.last()) {
        slots[taker].threshold = (loads[taker] * 4_294_967_296.0) as u32;
        slots[taker].extents[1] = chances[giver].0;
        loads[giver] -= 1.0 - loads[taker];
        if loads[giver] < 1.0 {
            light.extend(heavy.pop());
        }
    }
    slots
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::SeedableRng;

    /// Every W with its chance, as the alias tables hold them.
    fn distribution(step: usize, steps: usize) -> Vec<(f64, f64)> {
        let outcomes = |steps| {
            let slots = &Table::of(steps).slots;
            slots.iter().flat_map(move |slot| {
                let first = f64::from(slot.threshold) / 4_294_967_296.0;
                slot.extents
                    .into_iter()
                    .zip([first, 1.0 - first].map(|share| share / slots.len() as f64))
            })
        };
        let pairs = outcomes(step)
            .flat_map(|past| outcomes(steps - step).map(move |future| (past, future)));
        let position = |depth: u8, height: u8| f64::from(depth) / f64::from(depth + height);
        pairs.map(|((a, p), (b, q))| (position(a[0].max(b[0]), a[1].max(b[1])), p * q)).collect()
    }

    #[test]
    fn tables_match_the_count_of_all_walks() {
        for (value, walks) in
            [(0.0, 4.0), (1.0 / 3.0, 2.0), (0.5, 4.0), (2.0 / 3.0, 2.0), (1.0, 4.0)]
        {
            let chance: f64 =
                distribution(2, 4).iter().filter(|(w, _)| *w == value).map(|(_, p)| p).sum();
            assert!((chance - walks / 16.0).abs() < 1e-9, "W = {value}: {chance}");
        }
        for (step, expected) in [(1, 0.105459), (24, 0.105459), (12, 0.064294)] {
            let moment = |power| {
                distribution(step, 25).iter().map(|(w, p)| (w - 0.5).powi(power) * p).sum::<f64>()
            };
            assert!(moment(1).abs() < 1e-9);
            assert!((moment(2) - expected).abs() < 5e-7, "step {step}: {}", moment(2));
        }
    }

    fn walk_step_by_step(step: usize, steps: usize, rng: &mut Generator) -> f64 {
        let (mut position, mut noted, mut low, mut high, mut coins) = (0_i32, 0, 0, 0, 0);
        for taken in 0..steps {
            coins = if taken % 64 == 0 { rng.next_u64() } else { coins >> 1 };
            position += (coins & 1) as i32 * 2 - 1;
            (low, high) = (low.min(position), high.max(position));
            noted = if taken + 1 == step { position } else { noted };
        }
        f64::from(noted - low) / f64::from(high - low)
    }

    #[test]
    fn draws_match_walks_taken_step_by_step() {
        const DRAWS: usize = 100_000;
        let mut rng = Generator::seed_from_u64(0);
        for (step, steps) in [(12, 25), (1, 129), (20, 184), (1, 1000), (400, 1000)] {
            let mut drawn = vec![0.0; DRAWS];
            Walks::new(step, steps).fill(&mut rng, &mut drawn);
            let mut walked: Vec<_> =
                (0..DRAWS).map(|_| walk_step_by_step(step, steps, &mut rng)).collect();
            drawn.sort_unstable_by(f64::total_cmp);
            walked.sort_unstable_by(f64::total_cmp);
            let share = |sorted: &[f64], w| {
                sorted.partition_point(|&other| other <= w) as f64 / DRAWS as f64
            };
            let gaps =
                drawn.iter().step_by(50).map(|&w| (share(&drawn, w) - share(&walked, w)).abs());
            let distance = gaps.fold(0.0, f64::max);
            // The Kolmogorov-Smirnov test's limit at p = 0.001.
            assert!(
                distance < 1.95 * (2.0 / DRAWS as f64).sqrt(),
                "step {step} of {steps}: {distance}"
            );
        }
    }
}
