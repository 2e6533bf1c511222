//! What the benchmarks time. Each function fails unless the work was really done.

use std::error::Error;
use std::time::{Duration, Instant};

use crate::bittensor::keys::Key;
use crate::mock;
use crate::mock::client::{Address, Connection};
use crate::mock::miner::MockMiner;
use crate::mock::validator::Caller;
use crate::model::Reply;
use crate::protocols::Catalog;
use crate::subnet::behaviour::HONEST;
use crate::subnet::dendrite;
use crate::subnet::request::Transport;
use crate::subnet::scenario::{MinerSpec, Round, Scenario};

/// `count` signed round trips under SDK 10 from the mock validator to the mock miner, one at a time on one
/// connection, as a dendrite makes them: built, signed, verified, answered and read.
pub fn round_trips(protocol: &str, count: usize) -> Result<Duration, Box<dyn Error + Send + Sync>> {
    let (subnet, miner) =
        (Catalog::published().subnet(protocol)?, MockMiner::new(Catalog::published(), HONEST.name)?);
    let (hotkey, inputs) = (miner.key.address.clone(), (subnet.inputs)(&subnet.default_task(), 0));
    let trips = async move {
        let server = miner.listen(0)?;
        let (address, caller) = (
            Address::loopback(server.address.port()),
            Caller { key: Key::alice(), transport: Transport::Sdk10 },
        );
        let mut connection = Connection::open(&address).await?;
        let began = Instant::now();
        for _ in 0..count {
            let request =
                caller.call(subnet, (&address, &hotkey), &inputs, Duration::from_secs(12)).request();
            let response = connection.exchange(request).await?;
            dendrite::read(subnet.fields, caller.transport, &response)?;
        }
        Ok(began.elapsed())
    };
    // On a worker thread, so that no trip waits for another thread to wake.
    mock::run(async { tokio::spawn(trips).await }).ok_or("interrupted")??
}

/// One round of the reference validator with this many honest miners, from opening their ports to the weights.
pub fn round(protocol: &str, miners: u16) -> Result<Duration, Box<dyn Error + Send + Sync>> {
    let subnet = Catalog::published().subnet(protocol)?;
    let honest = vec![MinerSpec { count: miners, ..MinerSpec::new(0, HONEST.name) }];
    let rounds = vec![Round { block: 10_000, task: subnet.default_task(), ..Round::of(honest) }];
    let scenario = Scenario { transport: Transport::Sdk10, timeout_seconds: 60.0, slow: true, rounds };
    let began = Instant::now();
    match crate::targets::reference::play(subnet, &scenario.expanded().into()).reply {
        Reply::Ok(answer)
            if answer["rounds"][0]["scores"].as_array().map(Vec::len) == Some(miners.into()) =>
        {
            Ok(began.elapsed())
        }
        other => Err(format!("not every miner was scored: the validator {other}").into()),
    }
}
