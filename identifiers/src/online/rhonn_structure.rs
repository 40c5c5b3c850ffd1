//! What each neuron of a decentralized RHONN reads.

use std::ops::Range;

use dynid_basis::Basis;
use dynid_estimators::dot;

use super::check_values;
use crate::{Column, Error};

/// One block of a subsystem in block-controllable form: xʲ(k+1) = W·z(χ¹, …, χʲ) + W′·χʲ⁺¹(k).
///
/// This is eq. 3 of Guerra, Garcia-Hernandez and Llama. In the last block, the subsystem's inputs stand for χʲ⁺¹.
#[derive(Clone, Debug)]
pub struct Block {
    /// The terms z, over the states of this block and of the subsystem's blocks before it.
    pub basis: Basis,
    /// The fixed weights W′: a row for each state of this block, with a column for each state of the next block.
    pub fixed_weights: Vec<Vec<f64>>,
}

/// One neuron at one sample. It predicts `w·terms + fixed_term`.
#[derive(Clone, Copy, Debug)]
pub struct Neuron<'a> {
    /// The state that it predicts.
    pub state: usize,
    /// The terms z.
    pub terms: &'a [f64],
    /// The part of the prediction that is not learned.
    pub fixed_term: f64,
}

/// The wiring of a decentralized recurrent high-order neural network, without its learned weights.
///
/// There is one neuron for each state, and it reads only its own subsystem. States are numbered subsystem by
/// subsystem and, within one, block by block. Inputs are numbered subsystem by subsystem.
#[derive(Clone, Debug)]
pub struct RhonnStructure {
    blocks: Vec<WiredBlock>,
    states: usize,
    inputs: usize,
}

#[derive(Clone, Debug)]
struct WiredBlock {
    block: Block,
    /// The states that the basis reads. The block's own are the last of them.
    seen: Range<usize>,
    /// For a subsystem's last block, where its inputs start.
    first_input: Option<usize>,
}

impl RhonnStructure {
    /// Wires up `subsystems`, each a list of blocks.
    pub fn new(subsystems: Vec<Vec<Block>>) -> Result<Self, Error> {
        if subsystems.is_empty() || subsystems.iter().any(Vec::is_empty) {
            return Err(Error::setting(
                "the number of subsystems, and of blocks in each,",
                "at least 1",
                0,
            ));
        }
        let mut structure = Self { blocks: Vec::new(), states: 0, inputs: 0 };
        for subsystem in subsystems {
            let first_state = structure.states;
            let mut blocks = subsystem.into_iter().peekable();
            while let Some(block) = blocks.next() {
                let next_states = blocks.peek().map(|next| next.fixed_weights.len());
                structure.append(block, first_state, next_states)?;
            }
        }
        Ok(structure)
    }

    fn append(
        &mut self,
        block: Block,
        first_state: usize,
        next_states: Option<usize>,
    ) -> Result<(), Error> {
        let Some(first_row) = block.fixed_weights.first() else {
            return Err(Error::setting("the number of rows of fixed weights", "at least 1", 0));
        };
        let drivers = next_states.unwrap_or(first_row.len());
        for row in &block.fixed_weights {
            Error::check_count("fixed weights in a row", drivers, row.len())?;
            if let Some(weight) = row.iter().find(|weight| !weight.is_finite()) {
                return Err(Error::setting("a fixed weight", "finite", weight));
            }
        }
        self.states += block.fixed_weights.len();
        let seen = first_state..self.states;
        Error::check_count("inputs of a block's basis", seen.len(), block.basis.inputs())?;
        let first_input = next_states.is_none().then_some(self.inputs);
        self.inputs += first_input.map_or(0, |_| drivers);
        self.blocks.push(WiredBlock { block, seen, first_input });
        Ok(())
    }

    /// The number of states, and so of neurons.
    pub fn states(&self) -> usize {
        self.states
    }

    /// The number of inputs.
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// The number of learned weights of each neuron.
    pub fn weight_counts(&self) -> impl Iterator<Item = usize> {
        let of_block =
            |wired: &WiredBlock| (wired.block.basis.terms().len(), wired.block.fixed_weights.len());
        self.blocks
            .iter()
            .map(of_block)
            .flat_map(|(terms, neurons)| std::iter::repeat_n(terms, neurons))
    }

    /// Calls `visit` with each neuron in turn, at this `state` and `input`.
    ///
    /// None of it depends on the learned weights, so a search over filter settings needs it only once.
    pub fn for_each_neuron(
        &mut self,
        state: &[f64],
        input: &[f64],
        mut visit: impl FnMut(Neuron<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        check_values("states", self.states, state, Column::Output)?;
        check_values("inputs", self.inputs, input, Column::Input)?;
        for WiredBlock { block, seen, first_input } in &mut self.blocks {
            let terms = block.basis.expand(&state[seen.clone()])?;
            let drivers = first_input.map_or(&state[seen.end..], |first| &input[first..]);
            for (state, row) in (seen.end - block.fixed_weights.len()..).zip(&block.fixed_weights) {
                let fixed_term = dot(row, &drivers[..row.len()]);
                visit(Neuron { state, terms, fixed_term })?;
            }
        }
        Ok(())
    }
}
