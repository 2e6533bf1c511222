//! The further validators of a play: copies of the one under test, and the programs that it is compared with.

use std::sync::Arc;

use super::neuron::{Installation, Role};
use super::sandbox::{Sandbox, cannot_start};
use crate::error::Result;
use crate::mock::clock;
use crate::mock::server::Server;
use crate::mock::world::{MockMetagraph, World};
use crate::process::program::{Program, ProgramExit};
use crate::subnet::trace::Seat;

/// With two, the consensus would be one validator's own weights.
const COPIES_ALONE: usize = 3;
const COPIES_WHEN_COMPARED: usize = 2;

/// The first is the one under test.
pub fn seats(programs: usize) -> Vec<Seat> {
    let seat = |program, copy: usize| Seat {
        name: if programs == 1 {
            format!("copy {}", copy + 1)
        } else {
            format!("validator {} (copy {})", program + 1, copy + 1)
        },
        program,
    };
    let copies = if programs == 1 { COPIES_ALONE } else { COPIES_WHEN_COMPARED };
    (0..programs).flat_map(|program| (0..copies).map(move |copy| seat(program, copy))).collect()
}

/// It has a network of its own, since copies would fight over a fixed port, with the same miners and chain on it.
pub struct OtherValidator {
    program: Program,
    _neuron: Installation,
    _miners: Vec<Server>,
}

impl OtherValidator {
    /// `number` is its place among the [`seats`].
    pub fn start(
        number: usize,
        sandbox: &Arc<Sandbox>,
        command: &str,
        world: &World,
        metagraph: &MockMetagraph,
    ) -> Result<OtherValidator> {
        let listen = || {
            Ok((
                world.serve_another(number, sandbox.network.is_isolated())?,
                metagraph.server.listen_on(0, &number.to_string())?,
            ))
        };
        let (_miners, url) = sandbox.network.visit(listen).map_err(cannot_start("the mocks"))?;
        let neuron = Installation::new(sandbox, Role::OtherValidator(number), command, &url)?;
        clock::of_programs().iter().for_each(|clock| clock.change_the_seed());
        Ok(OtherValidator { program: neuron.start(|_, _| {})?, _neuron: neuron, _miners })
    }

    /// How it ended, if it has.
    pub fn exit(&mut self) -> Option<String> {
        self.program.exit().map(|(ProgramExit::Own(how) | ProgramExit::Capped(how))| how)
    }

    pub async fn stop(mut self) {
        self.program.kill().await;
    }
}
