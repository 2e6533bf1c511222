//! The mock chain's input: an extrinsic, or a JSON-RPC message. Neither makes it panic or store bad weights.
#![no_main]

use synaptest::internals::subnet::chain::{AccountId, Chain, Extrinsic, Neuron, Session};

const VALIDATOR: AccountId = AccountId([1; 32]);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut chain = Chain::new(1);
    chain.register(Neuron::validator(VALIDATOR));
    chain.register(Neuron::miner(AccountId([2; 32])));

    // A fuzzer cannot forge a signature, so the call is also made without one.
    if let Ok(extrinsic) = Extrinsic::decode(bytes) {
        extrinsic.verifies_at(chain.block());
        let before = chain.neurons().to_vec();
        if chain.dispatch(VALIDATOR, &extrinsic.call).is_err() {
            assert_eq!(chain.neurons(), before);
        }
        chain.advance(1000);
        assert!(chain.neurons()[0].weights.iter().all(|(uid, _)| *uid < 2));
    }

    Session::call_in(&chain, bytes);
    let answer = Session::default().receive(&mut chain, bytes);
    assert!(!answer.messages.is_empty());
});
