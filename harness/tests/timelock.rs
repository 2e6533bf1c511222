//! Opening commits. Those in `data/commits.json` were recorded from bittensor-drand 2.0.0.

use synaptest::internals::subnet::chain::timelock::{Payload, decrypt, open};

fn recorded(name: &str) -> Vec<u8> {
    let commits: serde_json::Value = serde_json::from_str(include_str!("data/commits.json")).unwrap();
    hex::decode(commits[name].as_str().unwrap()).unwrap()
}

#[test]
fn a_commit_for_round_one_opens() {
    let given = Payload {
        hotkey: (0..32).collect(),
        uids: vec![1, 2, 700],
        weights: vec![65535, 300, 0],
        version_key: 1234,
    };
    assert_eq!(open(&recorded("round_one")), Some(given));
}

#[test]
fn a_commit_for_a_later_round_stays_shut() {
    assert_eq!(decrypt(&recorded("later_round")), None);
}

#[test]
fn a_text_decrypts_but_holds_no_weights() {
    assert_eq!(decrypt(&recorded("text")).unwrap(), b"not weights");
    assert_eq!(open(&recorded("text")), None);
}

#[test]
fn a_damaged_commit_stays_shut() {
    let commit = recorded("round_one");
    // The last 16 bytes name the cipher, and the chain does not compare them.
    for at in (0..commit.len() - 16).step_by(7) {
        let mut changed = commit.clone();
        changed[at] ^= 0xff;
        assert_eq!((open(&changed), open(&commit[..at])), (None, None), "at {at}");
    }
}
