//! Timing whole processes, and printing the figures.

use std::ffi::OsStr;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{fs, thread};

/// The command under test.
pub(crate) const ORACLE: &str = env!("CARGO_BIN_EXE_rocprof-oracle");
/// Linux counts CPU time in hundredths of a second.
const TICKS_PER_SECOND: f64 = 100.0;

/// What one run of a process took.
#[derive(Clone, Debug)]
pub(crate) struct Cost {
    /// Wall time.
    pub(crate) seconds: f64,
    /// CPU time, that of its children included.
    pub(crate) cpu_seconds: f64,
    /// Its own highest resident size, in MB.
    pub(crate) peak_mb: f64,
    pub(crate) stdout: String,
}

/// `program`, confined to the first `cores` of the cores that this process may use.
pub(crate) fn on_cores(cores: usize, program: impl AsRef<OsStr>) -> Command {
    let allowed = status_field("self", "Cpus_allowed_list").expect("a list of cores");
    let numbers = allowed.split(',').flat_map(|range| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        first.parse::<usize>().expect("a core")..=last.parse().expect("a core")
    });
    let chosen: Vec<_> = numbers.take(cores).map(|core| core.to_string()).collect();
    assert_eq!(chosen.len(), cores, "this case needs {cores} cores");
    let mut command = Command::new("taskset");
    command.args(["--cpu-list", &chosen.join(",")]).arg(program);
    command
}

/// Runs a command, which must succeed.
pub(crate) fn once(command: &mut Command) -> Cost {
    let (cpu_before, start) = (children_cpu_seconds(), Instant::now());
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().expect("a program");
    let (pid, (running, ended)) = (child.id().to_string(), mpsc::channel::<()>());
    let watcher = thread::spawn(move || {
        let mut peak_kib = 0.0;
        while ended.recv_timeout(Duration::from_millis(10)) == Err(RecvTimeoutError::Timeout) {
            let field = status_field(&pid, "VmHWM");
            peak_kib =
                field.and_then(|it| it.trim_end_matches(" kB").parse().ok()).unwrap_or(peak_kib);
        }
        peak_kib * 1024.0 / 1e6
    });
    let output = child.wait_with_output().expect("its output");
    let seconds = start.elapsed().as_secs_f64();
    drop(running);
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(
        output.status.success(),
        "{command:?}: {stdout}{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let cpu_seconds = children_cpu_seconds() - cpu_before;
    Cost { seconds, cpu_seconds, peak_mb: watcher.join().expect("a watcher"), stdout }
}

/// The fastest of `rounds` runs of each command. They take turns, so that all meet the same noise.
pub(crate) fn best_of<const N: usize>(rounds: usize, mut commands: [&mut Command; N]) -> [Cost; N] {
    let mut best = commands.each_mut().map(|command| once(command));
    for _ in 1..rounds {
        for (best, command) in best.iter_mut().zip(&mut commands) {
            let cost = once(command);
            if cost.seconds < best.seconds {
                *best = cost;
            }
        }
    }
    best
}

fn status_field(process: &str, name: &str) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status
        .lines()
        .find_map(|line| Some(line.strip_prefix(name)?.strip_prefix(':')?.trim().to_owned()))
}

fn children_cpu_seconds() -> f64 {
    let stat = fs::read_to_string("/proc/self/stat").expect("this process's figures");
    let (_, after_name) = stat.rsplit_once(')').expect("a process name");
    let user_and_system = after_name.split_whitespace().skip(13).take(2);
    user_and_system.map(|ticks| ticks.parse::<f64>().expect("ticks")).sum::<f64>()
        / TICKS_PER_SECOND
}

/// What a figure should be.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Goal {
    AtLeast(f64),
    AtMost(f64),
    /// It is shown for comparison.
    None,
}

/// Prints figures as they come.
pub(crate) struct Table {
    missed: usize,
}

impl Table {
    pub(crate) fn new() -> Self {
        println!("{:<62} {:>8} {:>8} {:<6}  from", "", "figure", "goal", "");
        Self { missed: 0 }
    }

    /// `basis` gives the measurements that `figure` was worked out from.
    pub(crate) fn row(&mut self, name: &str, figure: f64, goal: Goal, basis: &str) {
        let (goal, holds) = match goal {
            Goal::AtLeast(least) => (format!(">= {least}"), Some(figure >= least)),
            Goal::AtMost(most) => (format!("<= {most}"), Some(figure <= most)),
            Goal::None => (String::new(), None),
        };
        self.missed += usize::from(holds == Some(false));
        let verdict = holds.map_or("", |holds| if holds { "holds" } else { "MISSED" });
        println!("{name:<62} {figure:>8.2} {goal:>8} {verdict:<6}  {basis}");
    }

    pub(crate) fn all_hold(&self) -> bool {
        self.missed == 0
    }
}
