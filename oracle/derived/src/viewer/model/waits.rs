//! The `waitcnt` list of a wave file: which memory instructions each wait was for.
//!
//! rocprofv3 works this out from the text of the instructions that the wave ran, and not from their
//! times. A memory instruction raises a counter; a wait for "at most N" retires all but the newest
//! N of that counter.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

/// The line of a wait, and the line of each instruction that it waited for, paired with a 0.
pub(crate) type Wait = (i64, Vec<[i64; 2]>);

/// In the order in which `s_wait_idle` lists what they hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Counter {
    Load,
    Store,
    /// LDS; before gfx12, also scalar memory and messages.
    Lds,
    Scalar,
    Export,
    Bvh,
}

const COUNTERS: usize = Counter::Bvh as usize + 1;

/// What waits call the counters, in the order in which one wait lists its entries.
fn counter_names(gfxip: u64) -> &'static [(&'static str, Counter)] {
    use Counter::{Bvh, Export, Lds, Load, Scalar, Store};
    match gfxip {
        9 => &[("lgkmcnt", Lds), ("vmcnt", Load)],
        10 | 11 => &[("vscnt", Store), ("vmcnt", Load), ("lgkmcnt", Lds)],
        _ => &[
            ("bvhcnt", Bvh),
            ("expcnt", Export),
            ("kmcnt", Scalar),
            ("storecnt", Store),
            ("loadcnt", Load),
            ("dscnt", Lds),
        ],
    }
}

/// What an instruction does to the counters.
#[derive(Debug)]
enum Effect {
    None,
    /// Raises the counter by this much.
    Raise(Counter, usize),
    /// A scalar load or store, which may overtake others.
    RaiseUnordered(Counter),
    /// A flat access, which goes to memory or to LDS and so ends in no order on either counter.
    Flat(Counter),
    /// Waits until each counter is at most its number.
    Wait(Vec<(Counter, usize)>),
    WaitForAll,
}

impl Effect {
    fn of(text: &str, gfxip: u64) -> Self {
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| text.starts_with(prefix));
        let is_gfx12 = gfxip >= 12;
        let scalar = if is_gfx12 { Counter::Scalar } else { Counter::Lds };
        let is_store = gfxip > 9 && text.contains("store") || is_gfx12 && starts(&["global_wb"]);
        let vector = if is_store { Counter::Store } else { Counter::Load };
        match text {
            _ if starts(&["s_wait_idle"]) && is_gfx12 => Self::WaitForAll,
            _ if starts(&["s_wait"]) && text.contains(' ') => Self::Wait(limits(text, gfxip)),
            _ if starts(&["s_load", "s_store"]) => Self::RaiseUnordered(scalar),
            _ if starts(&["s_sendmsg_rtn"]) && gfxip > 9 => Self::Raise(scalar, 2),
            _ if starts(&["s_sendmsg"]) => Self::Raise(scalar, 1),
            _ if starts(&["s_", "v_"]) => Self::None,
            _ if text.contains("_bvh") && is_gfx12 => Self::Raise(Counter::Bvh, 1),
            _ if starts(&["ds_param_load", "ds_direct"]) && is_gfx12 => {
                Self::Raise(Counter::Export, 1)
            }
            _ if starts(&["ds_"]) => Self::Raise(Counter::Lds, 1),
            _ if starts(&["global_", "buffer_", "tbuffer_", "scratch_"]) => Self::Raise(vector, 1),
            _ if starts(&["flat_"]) => Self::Flat(vector),
            _ => Self::None,
        }
    }
}

/// The counters that a wait names. As in rocprofv3, a limit is the number right after the name, or
/// else 0: the packed operand of `s_wait_loadcnt_dscnt` is not taken apart.
fn limits(text: &str, gfxip: u64) -> Vec<(Counter, usize)> {
    let limit = |&(name, counter): &(&str, Counter)| {
        let after = text.split_once(name)?.1.get(1..).unwrap_or_default().trim_start();
        let (digits, radix) = after.strip_prefix("0x").map_or((after, 10), |digits| (digits, 16));
        let digits = digits.split(|digit: char| !digit.is_digit(radix)).next()?;
        Some((counter, usize::from_str_radix(digits, radix).unwrap_or(0)))
    };
    counter_names(gfxip).iter().filter_map(limit).collect()
}

/// The memory instructions of one wave that no wait has retired.
#[derive(Default)]
struct Pending {
    queues: [VecDeque<i64>; COUNTERS],
    /// Whether the counter's instructions may end in any order, so that only a wait for 0 tells.
    is_unordered: [bool; COUNTERS],
    flat_loads: Vec<i64>,
    flat_stores: Vec<i64>,
}

impl Pending {
    fn retire(&mut self, counter: Counter, limit: usize) -> Vec<i64> {
        self.is_unordered[counter as usize] &= limit > 0;
        if self.is_unordered[counter as usize] {
            return Vec::new();
        }
        let mut lines = match counter {
            Counter::Load | Counter::Lds => std::mem::take(&mut self.flat_loads),
            Counter::Store => std::mem::take(&mut self.flat_stores),
            _ => Vec::new(),
        };
        let queue = &mut self.queues[counter as usize];
        lines.extend(queue.drain(..queue.len().saturating_sub(limit)));
        if counter == Counter::Lds && !lines.is_empty() {
            lines.append(&mut self.flat_stores);
        }
        lines
    }
}

/// Finds the waits of the waves of one program.
#[derive(Debug, Default)]
pub(crate) struct WaitFinder {
    by_line: FxHashMap<i64, Effect>,
}

impl WaitFinder {
    /// The waits of a wave that ran `lines`, whose instructions `text` gives.
    pub(crate) fn waits<'a>(
        &mut self,
        gfxip: u64,
        lines: impl Iterator<Item = i64>,
        text: impl Fn(i64) -> Option<&'a str>,
    ) -> Vec<Wait> {
        let (mut pending, mut waits) = (Pending::default(), Vec::new());
        for line in lines {
            let mut add_wait = |retired: Vec<i64>| {
                if !retired.is_empty() {
                    waits.push((line, retired.into_iter().map(|line| [line, 0]).collect()));
                }
            };
            let effect = || Effect::of(text(line).unwrap_or_default(), gfxip);
            match *self.by_line.entry(line).or_insert_with(effect) {
                Effect::None => {}
                Effect::Raise(counter, by) => {
                    pending.queues[counter as usize].extend(std::iter::repeat_n(line, by));
                }
                Effect::RaiseUnordered(counter) => {
                    pending.queues[counter as usize].push_back(line);
                    pending.is_unordered[counter as usize] = true;
                }
                Effect::Flat(counter) => {
                    pending.is_unordered[counter as usize] = true;
                    pending.is_unordered[Counter::Lds as usize] = true;
                    match counter {
                        Counter::Store => pending.flat_stores.push(line),
                        _ => pending.flat_loads.push(line),
                    }
                }
                Effect::Wait(ref limits) => {
                    limits.iter().for_each(|&(of, limit)| add_wait(pending.retire(of, limit)));
                }
                Effect::WaitForAll => {
                    add_wait(pending.queues.iter_mut().flat_map(|queue| queue.drain(..)).collect());
                }
            }
        }
        waits
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each wait of a straight program, with lines from 0.
    fn waits(gfxip: u64, program: &str) -> Vec<(i64, Vec<i64>)> {
        let texts: Vec<_> = program.split("; ").collect();
        let text = |line: i64| Some(texts[line as usize]);
        let waits = WaitFinder::default().waits(gfxip, 0..texts.len() as i64, text);
        waits.into_iter().map(|(at, on)| (at, on.iter().map(|[line, _]| *line).collect())).collect()
    }

    #[test]
    fn a_wait_retires_all_but_the_newest() {
        let program = "global_load_dword; buffer_store_dword; ds_read_b32; s_waitcnt vmcnt(1); \
                       s_waitcnt vmcnt(0) lgkmcnt(0); s_waitcnt vmcnt(0)";
        assert_eq!(waits(9, program), [(3, vec![0]), (4, vec![2]), (4, vec![1])]);
    }

    #[test]
    fn only_a_wait_for_zero_tells_after_a_scalar_or_flat_access() {
        let program = "ds_read_b32; s_load_dword; s_waitcnt lgkmcnt(1); s_waitcnt lgkmcnt(0); \
                       global_load_dword; flat_load_dword; s_waitcnt vmcnt(1); s_waitcnt vmcnt(0)";
        assert_eq!(waits(9, program), [(3, vec![0, 1]), (7, vec![5, 4])]);
    }

    #[test]
    fn later_architectures_count_stores_and_scalar_loads_apart() {
        let program = "global_store_b32; global_load_b32; s_waitcnt vmcnt(0); \
                       s_waitcnt_vscnt null, 0x0";
        assert_eq!(waits(11, program), [(2, vec![1]), (3, vec![0])]);
        let program = "s_load_b64; ds_load_b32; ds_load_b32; s_wait_dscnt 0x1; s_wait_kmcnt 0x0; \
                       global_store_b32; s_wait_idle";
        assert_eq!(waits(12, program), [(3, vec![1]), (4, vec![0]), (6, vec![5, 2])]);
    }

    #[test]
    fn a_wait_without_its_operand_says_nothing() {
        assert_eq!(waits(9, "global_load_dword; s_waitcnt"), []);
        assert_eq!(waits(12, "global_load_b32; s_wait_loadcnt"), []);
    }
}
