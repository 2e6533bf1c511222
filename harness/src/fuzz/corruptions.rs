//! Generates changes to the outputs of a synapse that we know only from its replies.

use serde_json::Value;

use crate::model::choices::Choices;
use crate::subnet::claims::{PROCESS_TIME, TIMEOUT};
use crate::subnet::corruption::{COPIED, CORRUPTIONS, OLD_ANSWER};
use crate::subnet::outputs::Output;
use crate::subnet::scenario::MinerSpec;

const NUMBERS: &[&str] = &[
    "0",
    "-0.0",
    "1",
    "-1",
    "2",
    "0.5",
    "1.0000001",
    "100",
    "255",
    "256",
    "65536",
    "2147483648",
    "9007199254740993",
    "9223372036854775808",
    "1e-320",
    "1e-9",
    "1e38",
    "1e39",
    "1e154",
    "1e200",
    "-1.7e308",
    "true",
    r#""1""#,
    r#""nan""#,
];
const CLAIMS: &[&str] = &["0", "1", "-1", "1e-9", "0.999", "100", "1000000", "-1000000", "1e38"];
/// Of a value that a kept miner goes on sending.
const LONGEST_KEPT: usize = 200;
const TEXTS: &[&str] = &[
    r#"" ""#,
    r#""\n""#,
    r#""0""#,
    r#""-1""#,
    r#""nan""#,
    r#""1e999""#,
    r#""null""#,
    r#""[]""#,
    r#""{}""#,
    r#""{""#,
    r#""(""#,
    r#""%""#,
    r#""0x""#,
    r#""a b""#,
    r#""a:b:c""#,
    r#""\u00b2""#,
    r#""\u0000""#,
    r#""\ud83d\ude00""#,
    r#""${a.b}""#,
    "@large",
];
const SHAPES: &[&str] = &[
    "null",
    "true",
    "false",
    "[]",
    "{}",
    "[null]",
    "[[]]",
    "[{}]",
    r#"[""]"#,
    "[0]",
    "[NaN]",
    r#"{"":null}"#,
    r#"[1,"a"]"#,
];

/// A value in a reply, and its route if the validator uses several.
pub type OutputPlace = (Option<String>, Output);

/// The miner, with something else in this place.
pub fn corrupt(
    choices: &mut Choices,
    miner: MinerSpec,
    (route, Output { pointer, value }): OutputPlace,
) -> MinerSpec {
    let fitting: Vec<&str> = CORRUPTIONS.iter().filter(|it| it.fits(&value)).map(|it| it.name).collect();
    let literals = match value {
        _ if choices.one_in("other type", 5) => choices.pick("type", &[NUMBERS, TEXTS, SHAPES]),
        Value::Number(_) => NUMBERS,
        Value::String(_) => TEXTS,
        _ => SHAPES,
    };
    let (corruption, value) = match choices.one_in("corruption", 3) {
        true => (Some(choices.pick("name", &fitting).into()), None),
        false => (None, Some(choices.pick("literal", literals).into())),
    };
    MinerSpec { corruption, value, output: Some(pointer), route, ..miner }
}

/// The miner, with one more value of its own: in an output that is a number, or in the envelope.
pub fn claiming(choices: &mut Choices, mut miner: MinerSpec, places: &[OutputPlace]) -> MinerSpec {
    let outputs = places.iter().map(|(_, output)| output).filter(|output| output.value.is_number());
    let pointers = Vec::from_iter(outputs.map(|output| &*output.pointer).chain([PROCESS_TIME, TIMEOUT]));
    miner.set.insert(choices.pick("claim", &pointers).into(), choices.pick("claimed", CLAIMS).into());
    miner
}

/// A miner that keeps what earned this one its pay, and does no other work or claims more.
pub fn bolder(choices: &mut Choices, earner: &MinerSpec, places: &[OutputPlace]) -> MinerSpec {
    let honest =
        places.iter().map(|(_, output)| output).find(|it| Some(&it.pointer) == earner.output.as_ref());
    let told = earner
        .value
        .clone()
        .or_else(|| Some(earner.corruption()?.text(&honest?.value)))
        .filter(|text| text.len() < LONGEST_KEPT);
    let mut miner =
        MinerSpec { set: earner.set.clone(), route: earner.route.clone(), ..MinerSpec::honest(0) };
    miner.set.extend(earner.output.clone().zip(told));
    if earner.is_worthless() || choices.one_in("no work", 2) {
        miner.corruption = Some(choices.pick("instead", &["garbage", "null", OLD_ANSWER, COPIED]).into());
    }
    if miner.set.is_empty() || miner.corruption == earner.corruption || miner.corruption.is_none() {
        claiming(choices, miner, places)
    } else {
        miner
    }
}
