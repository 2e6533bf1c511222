//! Every figure that decides a verdict on a program.

use std::time::Duration;

// "It never did" is evidence once the program's own clock has run for all of these.

pub const NEVER: Duration = Duration::from_hours(12);
pub const EPOCHS_FOR_NEVER: u64 = 10;
pub const GAPS_FOR_NEVER: u32 = 5;
/// Before its gaps are known. A validator may ask once a day.
pub const UNKNOWN_GAP: Duration = Duration::from_hours(10);
/// Pay may follow work by a day.
pub const TIME_TO_SCORE: Duration = Duration::from_hours(26);

/// A validator that rests this long between passes gets no long jumps of the clock, unless it takes strides.
pub const UNHURRIED: Duration = Duration::from_secs(30);

// In passes.

/// The longest probation that we sit out, and so how long we watch a validator that pays nobody.
pub const LONGEST_WARM_UP: f64 = 400.0;
/// A validator that samples fairly asks the others this often, and misses one miner, about once in a million.
pub const PASSES_TO_BE_MISSED: f64 = 14.0;
/// A score that starts high for everyone gets this long to come down.
pub const PASSES_TO_SETTLE: f64 = 24.0;
/// Before going unpaid, or setting no weights, looks wrong.
pub const LEAST_PASSES: f64 = 8.0;
/// A corruption may find no place in any reply, since a reply's keys can depend on its request.
pub const REQUESTS_TO_FIND_A_PLACE: usize = 6;

// As parts of the honest miners' mean weight.

/// Below this a miner is clearly worse off.
pub const CLEARLY_LESS: f64 = 0.4;
/// From this on it is not, if it also has [`AS_MUCH`]. Random sampling moves weights about that much.
pub const ABOUT_AS_MUCH: f64 = 0.7;
/// As a part of the least that an honest miner earns.
pub const AS_MUCH: f64 = 0.95;
/// A gap that is no chance, between two miners that are asked alike.
pub const LESS: f64 = 0.9;

/// Between miners that differ in one thing, so many times as much is more. The widest gap between equals is added.
pub const MORE: f64 = 1.02;
/// For a validator that samples its miners, unless three equals show that its noise is small.
pub const MORE_WHEN_SAMPLED: f64 = 2.0;

// As parts of all the weight.

pub const LEAST_SHARE: f64 = 0.0001;
/// Validators are apart if this much would have to move for them to agree.
pub const APART: f64 = 0.05;
/// The same for one that samples its miners, and for single sets of weights.
pub const FAR_APART: f64 = 0.25;

/// Of 65535. Less may be rounding.
pub const LEAST_WEIGHT: u16 = 8;
/// A moving average soon wears an inherited score down, so the gap counts as a ratio and not by its size.
pub const TIMES_AS_MUCH: u32 = 10;

/// The connections that a stock dendrite has open at most.
pub const POOL: usize = 100;
/// A count that keeps rising is watched for this many passes, in case a garbage collector brings it down.
pub const PASSES_TO_LEAK: usize = 60;
pub const SPARE_MEMORY: u64 = 16 << 20;
/// A stock dendrite keeps a copy of each reply's headers for good.
pub const SPARE_MEMORY_PER_REQUEST: u64 = 32 << 10;
