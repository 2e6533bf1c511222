//! The replies of the user's miner, kept for later plays. Some validators set the same tasks after each start.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use super::lock;
use crate::model::hash::StableHash;
use crate::subnet::outputs::fields;
use crate::subnet::request::{HttpRequest, HttpResponse};

const MOST_BYTES: usize = 64 << 20;

#[derive(Default)]
pub struct ReplyCache(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    replies: HashMap<u64, HttpResponse>,
    bytes: usize,
    is_open: bool,
    has_served: bool,
    /// In real time.
    work: Vec<Duration>,
}

fn key(request: &HttpRequest) -> Option<u64> {
    Some(StableHash::of(format!("{} {}", request.path, fields(&request.body)?)).finish())
}

impl ReplyCache {
    /// Until it is open it only fills.
    pub fn open(&self) {
        lock(&self.0).is_open = true;
    }

    pub fn has_served(&self) -> bool {
        lock(&self.0).has_served
    }

    /// The median of the real time that the miner took, unless most requests repeated an earlier one.
    pub fn usual_work(&self) -> Option<Duration> {
        let mut kept = lock(&self.0);
        kept.work.sort();
        kept.work.get(kept.work.len() / 2).copied().filter(|_| 2 * kept.replies.len() > kept.work.len())
    }

    pub(super) fn get(&self, request: &HttpRequest) -> Option<HttpResponse> {
        let mut kept = Some(lock(&self.0)).filter(|kept| kept.is_open)?;
        let reply = kept.replies.get(&key(request)?).cloned()?;
        kept.has_served = true;
        Some(reply)
    }

    pub(super) fn put(&self, request: &HttpRequest, reply: &HttpResponse, work: Duration) {
        let mut kept = lock(&self.0);
        if let Some(key) = key(request).filter(|_| kept.bytes < MOST_BYTES) {
            kept.bytes += reply.body.len();
            kept.work.push(work);
            kept.replies.insert(key, reply.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(task: u32, nonce: u32) -> HttpRequest {
        let body = format!(r#"{{"task":{task},"dendrite":{{"nonce":{nonce}}}}}"#);
        HttpRequest {
            method: "POST".into(),
            path: "/Solve".into(),
            headers: Default::default(),
            body: body.into(),
        }
    }

    #[test]
    fn a_reply_serves_the_same_task_once_the_cache_is_open() {
        let (cache, reply) =
            (ReplyCache::default(), crate::subnet::axon::AxonRefusal::new(200, "it").response());
        cache.put(&request(1, 1), &reply, Duration::from_secs(2));
        assert!(cache.get(&request(1, 2)).is_none());
        cache.open();
        assert!(cache.get(&request(2, 1)).is_none() && !cache.has_served());
        assert_eq!(cache.get(&request(1, 2)).unwrap().body, reply.body);
        assert_eq!(cache.usual_work(), Some(Duration::from_secs(2)));
        cache.put(&request(1, 3), &reply, Duration::from_secs(2));
        assert_eq!(cache.usual_work(), None, "the answer to a task that comes again may follow the time");
    }
}
