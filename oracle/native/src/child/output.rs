//! What a child prints: counted, and only its end kept.

use std::io::{self, Read};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// More than this for one request is a flood.
pub(super) const MAX_BYTES: u64 = 16 << 20;
const TAIL_BYTES: usize = 1024;

#[derive(Debug, Default)]
pub(super) struct Output {
    state: Mutex<State>,
    closed: Condvar,
}

#[derive(Debug, Default)]
struct State {
    bytes: u64,
    tail: Vec<u8>,
    closed: bool,
}

impl Output {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Reads `pipe` until every writer has closed it.
    pub(super) fn drain(&self, mut pipe: impl Read) {
        let mut buffer = vec![0; 64 << 10];
        loop {
            let length = match pipe.read(&mut buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Ok(0) | Err(_) => break,
                Ok(length) => length,
            };
            let mut state = self.state();
            state.bytes += length as u64;
            state.tail.extend_from_slice(&buffer[length.saturating_sub(TAIL_BYTES)..length]);
            let excess = state.tail.len().saturating_sub(TAIL_BYTES);
            state.tail.drain(..excess);
        }
        self.state().closed = true;
        self.closed.notify_all();
    }

    pub(super) fn restart(&self) {
        let mut state = self.state();
        state.bytes = 0;
        state.tail.clear();
    }

    pub(super) fn is_flood(&self) -> bool {
        self.state().bytes > MAX_BYTES
    }

    /// The last words of a child that has ended.
    pub(super) fn tail(&self) -> String {
        let patience = Duration::from_secs(1);
        let waited = self.closed.wait_timeout_while(self.state(), patience, |state| !state.closed);
        let (state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        String::from_utf8_lossy(&state.tail)
            .trim()
            .replace(|c: char| c.is_control() && c != '\n', " ")
    }
}
