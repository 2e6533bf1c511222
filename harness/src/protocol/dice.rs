//! The one source of choices for generators: a seed, or the bytes of a coverage-guided fuzzer.

use arbitrary::Unstructured;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::Level;

pub struct Dice<'a> {
    /// Used up before the generator takes over.
    script: Unstructured<'a>,
    /// A named algorithm, so that a seed means the same on every machine and in every release of the crate.
    generator: ChaCha8Rng,
    /// The weakest rules that this case may rest on. A fault that shows only on a loosely bound input is a
    /// mere warning, so most cases keep to firm ground.
    reach: Level,
    /// How often, in percent, this case takes a rare feature. High values make features meet.
    spice: usize,
    /// One site in this many is broken on purpose; none if 0.
    fault_rarity: usize,
}

impl<'a> Dice<'a> {
    /// Each stream of one seed is independent of the others.
    pub fn seeded(seed: u64, stream: u64) -> Self {
        let mut generator = ChaCha8Rng::seed_from_u64(seed);
        generator.set_stream(stream);
        Dice { script: Unstructured::new(&[]), generator, reach: Level::Must, spice: 0, fault_rarity: 0 }
    }

    pub fn scripted(bytes: &'a [u8]) -> Self {
        Dice { script: Unstructured::new(bytes), ..Dice::seeded(0, 0) }
    }

    /// Draws the temper of the next case.
    pub fn begin_case(&mut self) {
        use Level::*;
        self.reach = self.pick(&[Must, Must, Must, Must, Must, Should, Should, Should, Should, Open]);
        self.spice = self.pick(&[3, 10, 25, 25, 50, 50, 80]);
        self.fault_rarity = 0;
    }

    /// In `percent` of cases, breaks about one of the next `sites` sites.
    pub fn plan_faults(&mut self, percent: usize, sites: usize) {
        self.fault_rarity = if self.percent(percent) { sites.max(1) } else { 0 };
    }

    pub fn fault(&mut self) -> bool {
        self.fault_rarity > 0 && self.one_in(self.fault_rarity)
    }

    pub fn rare(&mut self) -> bool {
        self.percent(self.spice)
    }

    pub fn reaches(&self, level: Level) -> bool {
        self.reach <= level
    }

    /// A rare feature whose handling binds only at `level`.
    pub fn rare_at(&mut self, level: Level) -> bool {
        self.reaches(level) && self.rare() && (level > Level::Open || self.one_in(3))
    }

    /// From 0 to `count - 1`; 0 if `count` is 0.
    pub fn below(&mut self, count: usize) -> usize {
        if self.script.is_empty() {
            ((u64::from(self.generator.next_u32()) * count as u64) >> 32) as usize
        } else {
            self.script.int_in_range(0..=count.saturating_sub(1) as u32).unwrap_or(0) as usize
        }
    }

    pub fn between(&mut self, low: usize, high: usize) -> usize {
        low + self.below(high - low + 1)
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) + 1 == count
    }

    pub fn percent(&mut self, percent: usize) -> bool {
        self.below(100) + percent >= 100
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    pub fn word(&mut self) -> u64 {
        if self.script.is_empty() { self.generator.next_u64() } else { self.script.arbitrary().unwrap_or(0) }
    }

    /// Uniform in [0, 1).
    pub fn unit(&mut self) -> f64 {
        (self.word() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// From `low` to `high`, each power of two about as likely as the next.
    pub fn size(&mut self, low: usize, high: usize) -> usize {
        let bits = self.between(0, (high - low + 1).ilog2() as usize + 1);
        low + self.below((1 << bits).min(high - low + 1))
    }

    /// Filler such as a hash, which takes nothing from the script because its value decides nothing.
    pub fn noise<const N: usize>(&mut self) -> [u8; N] {
        let mut bytes = [0; N];
        self.generator.fill_bytes(&mut bytes);
        bytes
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, last - self.below(last + 1));
        }
    }
}
