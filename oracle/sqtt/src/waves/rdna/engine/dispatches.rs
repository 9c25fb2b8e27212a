//! Which pipe and dispatch each running wave belongs to, for builds that report their ends.

use rustc_hash::FxHashMap;

use crate::waves::registers::Pipe;
use crate::waves::wave::Place;

/// The dispatches of one pipe, which are numbered from 1.
#[derive(Clone, Copy, Default)]
struct Progress {
    started: u64,
    /// The last dispatch that has launched all its waves.
    launched: u64,
    running_waves: u64,
}

#[derive(Default)]
pub(super) struct Dispatches {
    pipes: [Progress; 8],
    waves: FxHashMap<Place, (Pipe, u64)>,
}

/// Occupancy records keep 10 bits of a dispatch's number, in which 0 means none.
fn next_number(number: u64) -> u64 {
    number + 1 + u64::from((number + 1).is_multiple_of(1024))
}

impl Dispatches {
    pub(super) fn start(&mut self, pipe: Pipe) {
        let own = &mut self.pipes[pipe.index()];
        own.started = next_number(own.started);
    }

    /// `pipe` has launched a dispatch's last wave. Returns the dispatch, if it has ended already.
    pub(super) fn launched(&mut self, pipe: Pipe) -> Option<u64> {
        let own = Some(&mut self.pipes[pipe.index()]).filter(|own| own.started != 0)?;
        own.launched = next_number(own.launched);
        let has_ended = own.launched <= own.started && own.running_waves == 0;
        own.started = own.started.max(own.launched);
        has_ended.then_some(own.launched)
    }

    pub(super) fn wave_start(&mut self, place: Place, pipe: Pipe) {
        let own = &mut self.pipes[pipe.index()];
        own.running_waves += u64::from(own.started != 0);
        self.waves.insert(place, (pipe, own.started));
    }

    /// Returns the wave's pipe, and its dispatch if that ends with it.
    pub(super) fn wave_end(&mut self, place: Place) -> Option<(Pipe, Option<u64>)> {
        let (pipe, dispatch) = self.waves.remove(&place)?;
        let own = &mut self.pipes[pipe.index()];
        let is_last = dispatch != 0 && own.running_waves == 1 && dispatch <= own.launched;
        own.running_waves = own.running_waves.saturating_sub(u64::from(dispatch != 0));
        Some((pipe, is_last.then_some(dispatch)))
    }
}
