//! What a mock miner makes of the honest reply to a task that a program has picked.

use std::time::Duration;

use serde_json::{Value, json};

use super::HonestSource;
use super::source::modelled_reply;
use crate::json::{Document, Tree};
use crate::mock::clock;
use crate::subnet::axon::AxonRefusal;
use crate::subnet::behaviour::{self, HONEST};
use crate::subnet::claims::{self, PROCESS_TIME};
use crate::subnet::corruption::OLD_ANSWER;
use crate::subnet::outputs::Route;
use crate::subnet::request::{HttpRequest, HttpResponse};
use crate::subnet::scenario::MinerSpec;
use crate::subnet::spoil::NotCorrupted;
use crate::subnet::strategy::WRONG;
use crate::subnet::stream::{EVENT_STREAM, Stream};
use crate::subnet::trace::Given;

/// A validator may name a deadline that it never means.
const LONGEST_LATENESS: Duration = Duration::from_mins(10);

/// A hotkey, and its UID on the chain.
#[derive(Clone, Copy)]
pub struct Identity<'a>(pub &'a str, pub u16);

/// `named` is whom the reply's outputs name, where the user's miner names itself.
pub async fn respond(
    source: &HonestSource,
    spec: &MinerSpec,
    (hotkey, named): (&str, Identity<'_>),
    request: &HttpRequest,
    deadline: Duration,
) -> (HttpResponse, Given) {
    if let Some(recording) = &spec.reply {
        return (recording.response(), Given::Corrupted);
    }
    let mut spec = spec.clone();
    match (&*spec.behaviour, source.behaviour(request, &spec.behaviour)) {
        // Of the user's own replies, all that we know to be well formed and wrong is one to another task.
        (WRONG, _) if !source.is_modelled() => {
            spec = MinerSpec { behaviour: HONEST.name.into(), corruption: Some(OLD_ANSWER.into()), ..spec }
        }
        ("worthless", None) => spec.corruption = Some("garbage".into()),
        _ => {}
    }
    let streamed = source.with_route(request, |route| route.stream);
    let (behaviour, began, late) = (
        source
            .behaviour(request, &spec.behaviour)
            .filter(|it| streamed.is_none_or(|content| it.fits_a_stream(content))),
        clock::now(),
        deadline.min(LONGEST_LATENESS).mul_f64(spec.late),
    );
    if !late.is_zero() {
        clock::sleep(late).await;
    }
    let honest = match spec.gives_no_outputs() {
        true => {
            let mut unanswered = modelled_reply(None, &spec, hotkey, request);
            if streamed.is_some() {
                unanswered.headers.set("content-type", EVENT_STREAM);
            }
            Ok(unanswered)
        }
        false => source.reply(&spec, hotkey, request, deadline).await,
    };
    let mut response = match honest {
        Ok(response) => response,
        Err(refusal) => return (refusal, Given::Failed),
    };
    let mut given = match spec.is_honest() {
        true if clock::now() - began >= deadline.mul_f64(0.9) => Given::Failed,
        true if source.is_modelled() => Given::Modelled,
        true => Given::Honest,
        false if behaviour.is_none() && !spec.edits_its_reply() => Given::Unchanged,
        false => Given::Corrupted,
    };
    let is_edited = source.with_route(request, |route| {
        let mut own_words = own_words(route, source.own_identity(), (spec.uid, named), late);
        own_words.retain(|(pointer, _)| spec.output.as_ref() != Some(pointer));
        match spec.edits_its_reply() || !own_words.is_empty() {
            true => edit(&spec, route, &own_words, request, &mut response),
            false => Ok(()),
        }
    });
    match is_edited {
        Ok(()) => {}
        Err(NotCorrupted::NoPlace) => given = Given::Unchanged,
        Err(NotCorrupted::NothingToReplay) => {
            return (AxonRefusal::new(503, "busy").response(), Given::Unchanged);
        }
    }
    (behaviour.unwrap_or(&HONEST).apply(&request.body, response), given)
}

/// Makes the miner's own changes to the body, or to the fields that a stream carries.
fn edit(
    spec: &MinerSpec,
    route: &Route,
    own_words: &[(String, String)],
    request: &HttpRequest,
    response: &mut HttpResponse,
) -> Result<(), NotCorrupted> {
    let stream = Stream::of(response);
    let whole = || Some(Tree::verbatim(Document::parse(&response.body).ok()?.root()));
    let Some(mut body) = stream.as_ref().map(Stream::fields).or_else(whole) else {
        return if spec.edits_its_reply() { Err(NotCorrupted::NoPlace) } else { Ok(()) };
    };
    let spoilt = spec.edit(&mut body, &request.body, route, &[]);
    for (pointer, text) in own_words.iter().map(|(pointer, text)| (pointer, text)).chain(&spec.set) {
        behaviour::edit(&mut body, pointer, text);
        // A dendrite takes these from the headers.
        let header = pointer.strip_prefix("/axon/").map(|key| format!("bt_header_axon_{key}"));
        if let Some(header) = header.or((pointer == claims::TIMEOUT).then(|| "timeout".into()))
            && response.headers.get(&header).is_some()
            && text.bytes().all(|byte| byte.is_ascii_graphic())
        {
            response.headers.set(&header, text.trim_matches('"'));
        }
    }
    match stream {
        None => response.body = body.compact(),
        Some(mut stream) if stream.fields() != body => {
            stream.set_fields(body);
            stream.write_to(response);
        }
        Some(_) => {}
    }
    spoilt
}

/// What a reply says of its sender, by JSON pointer: who it is, and how long it took.
fn own_words(
    route: &Route,
    own: Option<Identity>,
    (own_uid, named): (u16, Identity),
    late: Duration,
) -> Vec<(String, String)> {
    let took = late.as_secs_f64();
    let words = route.about_the_miner.iter().filter_map(|output| {
        let value = match (own, claims::units_of_time(output)) {
            (Some(own), _) if output.value == own.0 => json!(named.0),
            (Some(own), _) if output.value == own.1 && claims::is_a_uid(&output.pointer, &output.value) => {
                json!(named.1)
            }
            // No two real miners measure the same time, which matters to a validator that looks for copies.
            (Some(_), Some(units)) if output.value.is_f64() => {
                json!(output.value.as_f64()? + (took + 1e-7 * f64::from(own_uid)) * units)
            }
            (_, Some(units)) if took > 0.0 => json!((took * units) as u64),
            _ => return None,
        };
        Some((output.pointer.clone(), value))
    });
    let words = words.chain((took > 0.0).then(|| (PROCESS_TIME.into(), json!(took))));
    words.map(|(pointer, value): (String, Value)| (pointer, value.to_string())).collect()
}
