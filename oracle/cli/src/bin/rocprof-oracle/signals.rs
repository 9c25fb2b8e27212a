//! Ending cleanly on Ctrl-C, or when a scheduler asks.

use std::sync::Arc;
use std::{io, process, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// From here on, an interrupt removes scratch folders and unfinished files before it ends the
/// process. Workers need no attention: the kernel kills them with their parent.
pub(crate) fn clean_up_on_interrupt() -> io::Result<()> {
    // With a handler, passing `ulimit -f` is a failed write, which is cleaned up like any other.
    signal_hook::flag::register(SIGXFSZ, Arc::default())?;
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP].into_iter().filter(is_heeded))?;
    thread::Builder::new().spawn(move || {
        if let Some(signal) = signals.forever().next() {
            rocprof_oracle_files::remove_temporaries_and(|| {
                // Dying of the signal, and not exiting, is what stops a calling shell's loop.
                let _ = emulate_default_handler(signal);
                process::exit(128 + signal)
            })
        }
    })?;
    Ok(())
}

/// A hang-up that `nohup` set to be ignored stays ignored.
fn is_heeded(signal: &i32) -> bool {
    let ignored = || {
        let status = std::fs::read_to_string("/proc/self/status").ok()?;
        let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
        u64::from_str_radix(mask.trim(), 16).ok()
    };
    *signal != SIGHUP || ignored().is_none_or(|mask| mask >> (SIGHUP - 1) & 1 == 0)
}
