//! Names the packets of a trace that a profile does not know.

use std::collections::BTreeSet;

use rocprof_oracle_sqtt::packet::{Kind, Reader};
use rocprof_oracle_sqtt::{Behaviours, Switch};

use crate::Trace;

/// How many packets after the first unknown one are searched for other kinds.
const PACKETS_SEARCHED: usize = 1 << 16;

/// Packets that the Rust decoder passed over, as the build that it imitates would.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnknownPackets {
    /// Which they are, what that does to the records, and what to do.
    pub message: String,
    /// Whether the profile garbles a sound trace, so that its records say nothing about the capture.
    pub garbles: bool,
}

impl UnknownPackets {
    /// Reads `trace` again, with the layouts of every packet that is known at all.
    pub(crate) fn find(trace: &Trace<'_>, behaviours: Behaviours) -> Option<Self> {
        let reader = Reader::new(trace.reader().ok()?, behaviours.release()).ok()?;
        let architecture = reader.architecture();
        let cause = |kind| match kind {
            Kind::AluExec | Kind::VmemExec => Some(Switch::ExecPacketsUnknown),
            Kind::WaveStartExt => Some(Switch::ExtendedStartIgnored),
            _ => None,
        };
        let is_unknown = |kind| {
            kind == Kind::Unknown || cause(kind).is_some_and(|it| behaviours.has(it, architecture))
        };
        let mut packets =
            reader.map_while(Result::ok).skip_while(|it| !is_unknown(it.packet.kind())).peekable();
        let first = *packets.peek()?;
        let (offset, cause_of_first) = (first.bit_offset / 8, cause(first.packet.kind()));
        let Some(switch) = cause_of_first else {
            let message = format!(
                "byte {offset}: no known packet starts with {:#04x}, so the records from there on \
                 may be wrong: the file is damaged, or the GPU is newer than this decoder",
                first.packet.bits() as u8
            );
            return Some(Self { message, garbles: false });
        };
        let kinds = packets.take(PACKETS_SEARCHED).map(|it| it.packet.kind());
        let names: BTreeSet<_> =
            kinds.filter(|&kind| cause(kind) == cause_of_first).map(Kind::name).collect();
        let names = Vec::from_iter(names).join(" and ");
        let garbles = switch == Switch::ExecPacketsUnknown;
        let (what, effect) = match garbles {
            true => {
                (format!("the execution packets ({names})"), "its times from there on are wrong")
            }
            false => (format!("{names} packets"), "the waves that they start are lost"),
        };
        let message = format!(
            "byte {offset}: profile {behaviours} does not know {what}, so {effect}. The capture is \
             not at fault: --profile {} reads them",
            behaviours.with(switch, false)
        );
        Some(Self { message, garbles })
    }
}
