//! Splits the words of one slot into markers and address blocks.
//!
//! A block has no terminator, so a lost word makes it swallow the marker after it. The parser
//! therefore looks ahead before it trusts a block.

use std::collections::VecDeque;
use std::io;

use rocprof_oracle_findings::Examples;

use super::block::{AddressTrace, Slot};
use super::code_objects::Funcmaps;
use super::faults::Faults;
use super::funcmap::{Funcmap, Marker};

/// How many markers after a point are read to judge whether a marker starts there.
const LOOKAHEAD: usize = 3;
/// Room for a block and the markers after it, even if all are the longest blocks.
const WINDOW: usize = 134 * (LOOKAHEAD + 2);

/// Takes each address trace as it is found.
pub(super) type Emit<'e> = dyn FnMut(&AddressTrace<'_>) -> io::Result<()> + 'e;

#[derive(Clone, Copy)]
pub(super) struct Word<'a> {
    pub(super) time: i64,
    pub(super) value: u32,
    /// Which wave of the slot wrote the word.
    pub(super) launch: usize,
    pub(super) map: &'a Funcmap,
}

impl<'a> Word<'a> {
    fn marker(&self) -> Marker<'a> {
        self.map.decode(self.value)
    }
}

/// The scopes that one wave has entered.
#[derive(Default)]
struct Scopes<'a> {
    launch: usize,
    depth: u64,
    outermost: Option<Word<'a>>,
    /// Words are missing, so unbalanced scopes are not reported.
    damaged: bool,
}

pub(super) struct Parser<'a, 'r> {
    slot: Slot,
    funcmaps: &'a Funcmaps,
    faults: &'r mut Faults,
    window: VecDeque<Word<'a>>,
    /// A marker whose raw payload is being passed over, and how much of it is still to come.
    skipping: Option<(Word<'a>, usize)>,
    scopes: Scopes<'a>,
    addresses: Vec<u64>,
}

impl<'a, 'r> Parser<'a, 'r> {
    pub(super) fn new(slot: Slot, funcmaps: &'a Funcmaps, faults: &'r mut Faults) -> Self {
        let (window, scopes, addresses) = Default::default();
        Self { slot, funcmaps, faults, window, skipping: None, scopes, addresses }
    }

    pub(super) fn push(&mut self, word: Word<'a>, emit: &mut Emit<'_>) -> io::Result<()> {
        self.window.push_back(word);
        if self.window.len() > WINDOW { self.step(emit) } else { Ok(()) }
    }

    pub(super) fn finish(mut self, emit: &mut Emit<'_>) -> io::Result<()> {
        while !self.window.is_empty() {
            self.step(emit)?;
        }
        if let Some((header, missing)) = self.skipping {
            self.report_cut(&header, missing);
        }
        self.end_wave(0);
        Ok(())
    }

    /// Consumes at least the first word of the window.
    fn step(&mut self, emit: &mut Emit<'_>) -> io::Result<()> {
        if let Some((header, missing)) = self.skipping {
            self.window.pop_front();
            self.skipping = (missing > 1).then_some((header, missing - 1));
            return Ok(());
        }
        let word = self.window[0];
        if word.launch != self.scopes.launch {
            self.end_wave(word.launch);
        }
        let marker = word.marker();
        if self.funcmaps.is_ambiguous(word.map, marker.id) {
            self.report(|faults| &mut faults.ambiguous, &word, String::new);
        }
        let consumed = match (marker.kind(), word.map.lanes) {
            (Some(_), Some(lanes)) => self.block(&word, lanes, emit)?,
            (Some(_), None) => {
                self.report(|faults| &mut faults.no_wave_size, &word, String::new);
                self.scopes.damaged = true;
                1
            }
            (None, _) => {
                self.plain_marker(word, &marker);
                1
            }
        };
        self.window.drain(..consumed);
        Ok(())
    }

    fn plain_marker(&mut self, word: Word<'a>, marker: &Marker<'_>) {
        if !marker.is_known() {
            self.report(|faults| &mut faults.unknown, &word, String::new);
        }
        if marker.exits && self.scopes.depth > 0 {
            self.scopes.depth -= 1;
        } else if marker.exits && !self.scopes.damaged {
            self.report(|faults| &mut faults.unbalanced, &word, || " with no scope open".into());
        }
        if marker.enters {
            if self.scopes.depth == 0 {
                self.scopes.outermost = Some(word);
            }
            self.scopes.depth += 1;
        }
        let payload = word.map.payload(marker);
        self.skipping = (payload > 0).then_some((word, payload));
    }

    fn end_wave(&mut self, next: usize) {
        let ended =
            std::mem::replace(&mut self.scopes, Scopes { launch: next, ..Scopes::default() });
        if let Some(entry) = ended.outermost.filter(|_| ended.depth > 0 && !ended.damaged) {
            self.report(|faults| &mut faults.unbalanced, &entry, || " is never left".into());
        }
    }

    /// Handles the block at the front, and returns how many words it takes up.
    fn block(&mut self, header: &Word<'a>, lanes: usize, emit: &mut Emit<'_>) -> io::Result<usize> {
        let marker = header.marker();
        let end = 1 + header.map.payload(&marker);
        if let Some(cut) = self.cut_at(end) {
            self.report_cut(header, end - cut);
            return Ok(cut);
        }
        if let Some(resume) = self.swallowed_marker(end) {
            let lacks = || format!(" lacks {} of its {} words", end - resume, end - 1);
            self.report(|faults| &mut faults.lost, header, lacks);
            self.scopes.damaged = true;
            return Ok(resume);
        }
        let word = |index: usize| u64::from(self.window[1 + index].value);
        if let Some(kind) = marker.kind()
            && let Some(exec_mask) = kind.unpack(lanes, word, &mut self.addresses)
        {
            emit(&AddressTrace {
                kind: kind.name,
                marker_id: marker.id,
                time: header.time,
                slot: self.slot,
                exec_mask,
                addresses: &self.addresses,
                source: header.map.sources.get(&marker.id).map(String::as_str),
            })?;
        }
        Ok(end)
    }

    /// Where the wave's words run out, if they do before `end`.
    fn cut_at(&self, end: usize) -> Option<usize> {
        let held = end.min(self.window.len());
        let launch = self.window[0].launch;
        let next_wave = (self.window[held - 1].launch != launch)
            .then(|| self.window.partition_point(|word| word.launch == launch));
        next_wave.filter(|&at| self.is_synchronised(at, end)).or((held < end).then_some(held))
    }

    /// Where the stream really goes on, if the words after `end` are unknown markers and a word
    /// before `end` starts known ones. One unknown marker is no evidence: programs may number their
    /// own markers.
    fn swallowed_marker(&self, end: usize) -> Option<usize> {
        let after = self.markers_from(end).take(LOOKAHEAD);
        if after.filter(|(_, marker)| !marker.is_known()).count() < 2 {
            return None;
        }
        (1..end).rev().find(|&start| self.is_synchronised(start, end))
    }

    /// Whether reading from `start` meets only plausible markers until well past `end`.
    fn is_synchronised(&self, start: usize, end: usize) -> bool {
        let mut past_end = 0;
        self.markers_from(start)
            .take_while(|&(at, _)| {
                past_end += usize::from(at >= end);
                past_end <= LOOKAHEAD
            })
            .all(|(at, marker)| self.is_plausible(at, &marker))
    }

    fn is_plausible(&self, at: usize, marker: &Marker<'_>) -> bool {
        if marker.kind().is_none() {
            return marker.is_known();
        }
        let map = self.window[at].map;
        let is_whole = at + map.payload(marker) < self.window.len();
        let is_point = !marker.enters && !marker.exits;
        is_whole && is_point && (map.lanes != Some(32) || self.window[at + 2].value == 0)
    }

    /// The markers of the window and their places, assuming that one begins at `start`.
    fn markers_from(&self, mut start: usize) -> impl Iterator<Item = (usize, Marker<'a>)> {
        std::iter::from_fn(move || {
            let (at, word) = (start, self.window.get(start)?);
            let marker = word.marker();
            start += 1 + word.map.payload(&marker);
            Some((at, marker))
        })
    }

    fn report_cut(&mut self, header: &Word<'_>, missing: usize) {
        let payload = header.map.payload(&header.marker());
        let ends = || format!(" ends after {} of its {payload} words", payload - missing);
        self.report(|faults| &mut faults.cut, header, ends);
        self.scopes.damaged = true;
    }

    fn report(
        &mut self,
        fault: impl FnOnce(&mut Faults) -> &mut Examples,
        word: &Word<'_>,
        remark: impl FnOnce() -> String,
    ) {
        fault(self.faults).add(|| {
            let marker = word.marker();
            let what = match marker.meaning {
                Some(known) => format!("{} (id {})", self.funcmaps.shown(&known.name), marker.id),
                None if marker.is_known() => "an exit".to_owned(),
                None => format!("id {} (word {:#x})", marker.id, word.value),
            };
            format!("{what} at t={} in {}{}", word.time, self.slot, remark())
        });
    }
}
