//! Logs a draining tank under PI control, with a moving set point, as CSV for identification.

use dynid_plants::signals::RandomSteps;
use dynid_plants::{Error, GaussianNoise, Plant, Rig, Simulator, SplitMix64};

struct Tank {
    outlet: f64,
}

impl Plant<1, 1> for Tank {
    fn derivative(&self, [level]: &[f64; 1], [pump]: &[f64; 1]) -> [f64; 1] {
        [0.1 * pump - self.outlet * level.max(0.0).sqrt()]
    }

    fn limit_input(&self, [pump]: [f64; 1]) -> [f64; 1] {
        [pump.clamp(0.0, 1.0)]
    }
}

fn main() -> Result<(), Error> {
    let mut offsets = RandomSteps::new(0.4, 40..=120, SplitMix64::new(1))?;
    let mut integral: f64 = 0.5;
    let controller = |_time: f64, [level]: &[f64; 1]| {
        let error = 1.0 + offsets.next().unwrap_or_default() - level;
        integral = (integral + 0.1 * error).clamp(0.0, 1.0);
        [2.0 * error + integral]
    };

    let tank = Simulator::new(Tank { outlet: 0.05 }, [1.0], 1.0, 4)?;
    let record =
        Rig::new(tank, GaussianNoise([0.002]), controller)?.record(600, &mut SplitMix64::new(2))?;

    println!("pump,level");
    for ([pump], [level]) in record.inputs.iter().zip(&record.measurements) {
        println!("{pump:.4},{level:.4}");
    }
    Ok(())
}
