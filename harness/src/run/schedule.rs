//! Hands a planner's plays to the copies of a validator. A core that a wave leaves idle starts on the plays that are
//! sure to come. The planner still takes every result in its own order.

use std::collections::{HashMap, HashSet};
use std::sync::mpsc::channel;

use crate::plan::{Job, Planner, rows};
use crate::subnet::scenario::Scenario;
use crate::subnet::trace::Trace;

/// Plays for one process, as far as that stays sound.
pub struct Row {
    ids: Vec<usize>,
    pub scenarios: Vec<Scenario>,
    /// For each scenario, the positions of its cases.
    pub cases: Vec<Vec<usize>>,
    pub is_confirmation: bool,
}

#[derive(Default)]
struct Queue {
    waiting: Vec<Row>,
    /// The jobs that have ever been added.
    known: HashSet<usize>,
    /// The jobs of the present wave.
    due: HashSet<usize>,
}

impl Queue {
    fn add<'j>(&mut self, jobs: impl IntoIterator<Item = &'j Job>, copies: usize) {
        let new = Vec::from_iter(jobs.into_iter().filter(|job| self.known.insert(job.id)));
        self.waiting.extend(rows(&new, copies).into_iter().map(|row| Row {
            ids: row.iter().map(|&at| new[at].id).collect(),
            scenarios: row.iter().map(|&at| new[at].scenario.clone()).collect(),
            cases: row.iter().map(|&at| new[at].cases()).collect(),
            is_confirmation: new[row[0]].is_confirmation(),
        }));
    }

    /// The last free copy is kept for the present wave, so that a fault is confirmed soon.
    fn next(&mut self, free_copies: usize) -> Option<Row> {
        let due = self.waiting.iter().position(|row| self.due.contains(&row.ids[0]));
        let ahead = (free_copies > 1 && !self.waiting.is_empty()).then_some(0);
        Some(self.waiting.remove(due.filter(|_| free_copies > 0).or(ahead)?))
    }
}

/// Plays until the planner asks for no more. `play` gives a trace and a log for each scenario of a row.
pub fn play_out(
    planner: &mut Planner,
    copies: &dyn Fn() -> usize,
    play: &(dyn Fn(&Row) -> Vec<(Trace, String)> + Sync),
    after_a_wave: &mut dyn FnMut(&Planner),
) {
    std::thread::scope(|scope| {
        let (mut queue, mut running, mut results) = (Queue::default(), HashMap::new(), HashMap::new());
        let (end, ended) = channel();
        while let wave = planner.next_wave()
            && !wave.is_empty()
        {
            let copies = copies();
            queue.due = wave.iter().map(|job| job.id).collect();
            queue.add(&wave, copies);
            for job in wave {
                queue.add(planner.upcoming(), copies);
                let (trace, log) = loop {
                    if let Some(result) = results.remove(&job.id) {
                        break result;
                    }
                    while let Some(row) = queue.next(copies.saturating_sub(running.len())) {
                        let (first, end) = (row.ids[0], end.clone());
                        let playing = scope.spawn(move || {
                            scopeguard::defer!(_ = end.send(first));
                            Vec::from_iter(row.ids.iter().copied().zip(play(&row)))
                        });
                        running.insert(first, playing);
                    }
                    let over = ended.recv().ok().and_then(|first| running.remove(&first));
                    results.extend(over.into_iter().flat_map(|it| it.join().expect("a play does not panic")));
                };
                planner.record(job, trace, log);
            }
            after_a_wave(planner);
        }
    });
}
