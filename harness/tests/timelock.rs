//! Opening commits. Those in `data/commits.json` were recorded from bittensor-drand 2.0.0 and SDK 11's bittensor-core,
//! all but `real_beacon` with the mock beacon's key in the library.

use synaptest::internals::subnet::chain::AccountId;
use synaptest::internals::subnet::chain::timelock::{Payload, decrypt, open};

/// They are all for this round.
pub const ROUND: u64 = 35_319_760;

pub fn recorded(name: &str) -> Vec<u8> {
    let commits: serde_json::Value = serde_json::from_str(include_str!("data/commits.json")).unwrap();
    hex::decode(commits[name].as_str().unwrap()).unwrap()
}

#[test]
fn a_commit_opens_with_or_without_a_hotkey() {
    let hotkey = Some(AccountId(std::array::from_fn(|at| at as u8)));
    let given = Payload { hotkey, uids: vec![1, 2, 700], weights: vec![65535, 300, 0], version_key: 1234 };
    assert_eq!(open(&recorded("weights"), ROUND), Some(given));
    let given = Payload { hotkey: None, uids: vec![2], weights: vec![9], version_key: 5 };
    assert_eq!(open(&recorded("no_hotkey"), ROUND), Some(given));
}

#[test]
fn a_commit_for_another_round_or_beacon_stays_shut() {
    assert_eq!(decrypt(&recorded("text"), ROUND + 1), None);
    assert_eq!(decrypt(&recorded("real_beacon"), ROUND), None);
}

#[test]
fn a_text_decrypts_but_holds_no_weights() {
    assert_eq!(decrypt(&recorded("text"), ROUND).unwrap(), b"not weights");
    assert_eq!(open(&recorded("text"), ROUND), None);
}

#[test]
fn a_damaged_commit_stays_shut() {
    let commit = recorded("weights");
    // The last 16 bytes name the cipher, and the chain does not compare them.
    for at in (0..commit.len() - 16).step_by(7) {
        let mut changed = commit.clone();
        changed[at] ^= 0xff;
        assert_eq!((open(&changed, ROUND), open(&commit[..at], ROUND)), (None, None), "at {at}");
    }
}
