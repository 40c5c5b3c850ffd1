//! One comparison.
//!
//! Each side is a program, called as `PROGRAM FILE ARGUMENT...`. FILE holds the input as native `f64` values. The
//! program repeats its work for 50 ms and prints numbers, one to a line: the seconds of its fastest pass, then its answer.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::programs::{OURS, Program, Programs, output};

/// The sides take this many turns each, so that a busy spell on the machine hits both.
const ROUNDS: usize = 7;

pub struct Case {
    pub name: String,
    pub peer: Program,
    pub arguments: Vec<String>,
    pub input: Box<dyn Fn() -> Vec<f64>>,
    /// The steps in a pass. Times are reported per step.
    pub steps: usize,
    /// The largest allowed |ours − peer's| / (1 + |peer's|) in the answers.
    pub tolerance: f64,
}

/// Seconds per step.
pub struct Timing {
    pub ours: f64,
    pub peer: f64,
}

impl Case {
    pub fn measure(&self, programs: &mut Programs) -> Result<Timing> {
        let (ours, peer) = (programs.built(&OURS)?, programs.built(&self.peer)?);
        let file = programs.folder.join("input.f64");
        let bytes: Vec<u8> = (self.input)().into_iter().flat_map(f64::to_ne_bytes).collect();
        std::fs::write(&file, bytes).with_context(|| format!("cannot write {}", file.display()))?;

        let mut best = Timing { ours: f64::INFINITY, peer: f64::INFINITY };
        for _ in 0..ROUNDS {
            let ((our_time, our_answer), (peer_time, peer_answer)) =
                (self.run(&ours, &file)?, self.run(&peer, &file)?);
            agree(&our_answer, &peer_answer, self.tolerance)?;
            best = Timing { ours: best.ours.min(our_time), peer: best.peer.min(peer_time) };
        }
        Ok(best)
    }

    fn run(&self, program: &Path, file: &Path) -> Result<(f64, Vec<f64>)> {
        let text = output(Command::new(program).arg(file).args(&self.arguments))?;
        let numbers: Vec<f64> = text.lines().map(str::parse).collect::<Result<_, _>>()?;
        let (seconds, answer) = numbers
            .split_first()
            .with_context(|| format!("{} printed nothing", program.display()))?;
        Ok((seconds / self.steps as f64, answer.to_vec()))
    }
}

fn agree(ours: &[f64], peers: &[f64], tolerance: f64) -> Result<()> {
    ensure!(
        !ours.is_empty() && ours.len() == peers.len(),
        "the answers have {} and {} values",
        ours.len(),
        peers.len()
    );
    for (index, (ours, peers)) in ours.iter().zip(peers).enumerate() {
        let close = (ours - peers).abs() / (1.0 + peers.abs()) <= tolerance;
        ensure!(
            close,
            "the answers differ at value {index}: ours is {ours}, the peer's is {peers}"
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::agree;

    #[test]
    fn only_equal_answers_agree() {
        assert!(agree(&[1.0, 2.0], &[1.0, 2.0 + 1e-9], 1e-6).is_ok());
        for other in [&[1.0, 2.1][..], &[1.0, f64::NAN], &[1.0, f64::INFINITY], &[1.0]] {
            assert!(agree(&[1.0, 2.0], other, 1e-6).is_err());
        }
        assert!(agree(&[], &[], 1e-6).is_err());
    }
}
