//! Generated traces, each with the listing of its program.
//!
//! An execution goes from a [`program`] and its [`wave`]s, through [`signal`]s that are the same on
//! every architecture, to the packets that the [`tracer`] writes. The other levels start from that.

mod damage;
mod dice;
mod disorder;
mod execution;
mod free_packets;
mod instruction_set;
mod machine;
mod program;
mod registers;
mod signal;
mod stream;
mod tracer;
mod wave;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, TestRunner};
use rocprof_oracle_fixture::Case;
use rocprof_oracle_records::Listing;
use rocprof_oracle_sqtt::Architecture;
use rocprof_oracle_sqtt::packet::{Encoder, Kind, Packet};
use serde::Serialize;

/// Hardware fills its last write with zeros. Without them, 0.1.6 misreads a `new_pc` near the end.
const PADDING: [u8; 16] = [0; 16];

/// How far a generator strays from what hardware writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Level {
    /// A random program run by random waves, whose true PCs, bounds and shader data are known.
    Executions,
    /// Valid packets in any order, beside a program that they need not fit.
    Packets,
    /// Either of those, cut, with packets dropped, with bits flipped or with stretches of zeros.
    Damage,
}

impl Level {
    /// Every level, the most orderly first.
    pub const ALL: &[Self] = &[Self::Executions, Self::Packets, Self::Damage];

    fn name(self) -> &'static str {
        match self {
            Self::Executions => "executions",
            Self::Packets => "packets",
            Self::Damage => "damage",
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Level {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let found = Self::ALL.iter().find(|level| level.name() == name);
        found.copied().ok_or("the levels are executions, packets and damage")
    }
}

fn encoded_case(packets: Vec<Packet>, listing: Listing) -> Case {
    Case::new(Encoder::from_iter(packets).finish(), listing)
}

/// Makes the cases of one architecture and level. It stays on the thread that made it.
#[derive(Clone, Debug)]
pub struct Generator {
    strategy: BoxedStrategy<Case>,
    /// Keeps generators that get the same seed from making the same choices.
    salt: u64,
}

impl Generator {
    /// A generator of new traces.
    pub fn new(architecture: Architecture, level: Level) -> Self {
        let executions = || executions(architecture);
        let packets = || {
            prop_oneof![
                disorder::edited_executions(architecture),
                disorder::free_streams(architecture)
            ]
        };
        let strategy = match level {
            Level::Executions => executions().boxed(),
            Level::Packets => packets().boxed(),
            Level::Damage => damaged(prop_oneof![3 => executions(), 1 => packets()]),
        };
        Self { strategy, salt: (architecture as u64) << 8 | level as u64 }
    }

    /// A generator of damaged copies of `whole`.
    pub(crate) fn damaging(whole: Arc<Case>) -> Self {
        let salt = whole.bytes.len() as u64;
        Self { strategy: damaged(Just(whole).prop_map(Arc::unwrap_or_clone)), salt }
    }

    /// Case `number` of `seed`: the same on every machine, for one version of this crate.
    pub fn case(&self, seed: u64, number: u64) -> Case {
        self.tree(seed, number).current()
    }

    /// The strategy itself, for property tests.
    pub fn strategy(&self) -> BoxedStrategy<Case> {
        self.strategy.clone()
    }

    /// That case with the simpler ones that it can become.
    pub(crate) fn tree(&self, seed: u64, number: u64) -> impl ValueTree<Value = Case> + use<> {
        let key = [seed, number, self.salt].map(u64::to_le_bytes);
        let rng = dice::rng(xxhash_rust::xxh3::xxh3_128(key.as_flattened()));
        let config = Config { failure_persistence: None, ..Config::default() };
        let mut runner = TestRunner::new_with_rng(config, rng);
        self.strategy.new_tree(&mut runner).expect("no strategy here rejects a value")
    }
}

fn executions(architecture: Architecture) -> impl Strategy<Value = Case> {
    execution::scenario(architecture).prop_map(|scenario| {
        let execution = scenario.run();
        let stream = tracer::trace(execution.machine, &execution.signals, execution.dice);
        let mut case = encoded_case(stream.packets, execution.program.listing());
        case.truth = Some(execution.truth);
        case.bytes.extend(PADDING);
        case
    })
}

fn damaged(whole: impl Strategy<Value = Case> + 'static) -> BoxedStrategy<Case> {
    (whole, damage::damages())
        .prop_map(|(Case { mut bytes, listing, .. }, damages)| {
            damages.into_iter().for_each(|damage| damage.apply(&mut bytes));
            Case::new(bytes, listing)
        })
        .boxed()
}

/// An empty packet of a kind that the architecture is known to have.
fn packet(architecture: Architecture, kind: Kind) -> Packet {
    Packet::new(architecture, kind).expect("generators ask only for packets that exist")
}
