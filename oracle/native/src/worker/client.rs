//! The parent's side.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use rocprof_oracle_records::{Isa, Listing, Pc, Sink, Status};
use serde::de::DeserializeOwned;

use super::protocol::{Code, Description, Input, Reply, Request};
use crate::LoadError;
use crate::child::{Child, Failure, FailureKind};

/// The most instructions that go with one that was asked for, to save round trips.
const CODE_RUN: usize = 1024;
/// What follows these is often another function, which may be costly to disassemble.
const RUN_ENDS: [&str; 3] = ["s_endpgm", "s_setpc", "s_set_pc"];

/// What one decode may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Time spent waiting for the library.
    pub time: Duration,
    /// Bytes of address space, if limited.
    pub memory: Option<u64>,
    /// Bytes of delivered records.
    pub record_bytes: u64,
}

impl Limits {
    /// Limits far above what any release needs for a trace of this many bytes.
    pub fn for_trace(bytes: u64) -> Self {
        Self {
            time: Duration::from_secs(10) + Duration::from_micros(bytes),
            memory: Some(bytes.saturating_mul(64).saturating_add(4 << 30)),
            record_bytes: bytes.saturating_mul(512).saturating_add(32 << 20),
        }
    }
}

/// One trace to decode.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Job<'a> {
    /// The trace.
    pub input: Input<'a>,
    /// Its program.
    pub isa: &'a dyn Isa,
    /// The same program, if it is a listing. A short one goes with the request.
    pub listing: Option<&'a Listing>,
    /// What the decode may use.
    pub limits: Limits,
}

impl<'a> Job<'a> {
    /// A job whose worker asks for the program piece by piece.
    pub fn new(input: Input<'a>, isa: &'a dyn Isa, limits: Limits) -> Self {
        Self { input, isa, listing: None, limits }
    }
}

/// A child that has a library loaded. After a [`Failure`] it must be dropped.
///
/// `Fold` is the sink that the child's [`serve`](super::serve) was given.
#[derive(Debug)]
pub struct Worker<Fold> {
    child: Child,
    description: Description,
    fold: PhantomData<fn() -> Fold>,
}

impl<Fold: DeserializeOwned> Worker<Fold> {
    /// Runs `command`, which must call [`serve`](super::serve), and has it load `library` within
    /// `time`. The inner error is the loader's refusal, the outer one a death while loading.
    pub fn start(
        command: Command,
        library: &Path,
        time: Duration,
    ) -> Result<Result<Self, LoadError>, Failure> {
        let mut child = Child::spawn(command).map_err(|error| {
            Failure::new(FailureKind::Unavailable, format!("could not be started: {error}"))
        })?;
        child.allow(time);
        child.send(&library.as_os_str())?;
        Ok(match child.receive::<Result<Description, String>>()? {
            Ok(description) => Ok(Self { child, description, fold: PhantomData }),
            Err(cause) => Err(LoadError::new(library, cause)),
        })
    }

    /// What the library says about itself.
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// Decodes one trace into `sink`. Records of one type keep their order, and the status is last.
    pub fn decode(&mut self, job: Job<'_>, sink: &mut dyn Sink) -> Result<Status, Failure> {
        self.request(job, false)?;
        loop {
            let Reply::Records(records) = self.reply(job.isa)? else { return Err(out_of_turn()) };
            records.replay(sink);
            if let Some(status) = records.status {
                return Ok(status);
            }
        }
    }

    /// Decodes one trace into a `Fold` in the child, so that the records need not be sent.
    pub fn fold(&mut self, job: Job<'_>) -> Result<Fold, Failure> {
        self.request(job, true)?;
        match self.reply(job.isa)? {
            Reply::Folded(fold) => Ok(fold),
            _ => Err(out_of_turn()),
        }
    }

    fn request(&mut self, job: Job<'_>, fold: bool) -> Result<(), Failure> {
        let Limits { time, memory, record_bytes } = job.limits;
        let listing = job.listing.filter(|listing| listing.len() <= CODE_RUN).map(Cow::Borrowed);
        self.child.allow(time);
        self.child.send(&Request { source: job.input.into(), listing, fold, memory, record_bytes })
    }

    /// The next reply that carries results.
    fn reply(&mut self, isa: &dyn Isa) -> Result<Reply<Fold>, Failure> {
        loop {
            match self.child.receive()? {
                Reply::NeedCode(pc) => self.child.send(&code_from(pc, isa))?,
                Reply::Failed(failure) => return Err(failure),
                results => return Ok(results),
            }
        }
    }
}

fn code_from(mut pc: Pc, isa: &dyn Isa) -> Code<'_> {
    let mut code = Code::new();
    while code.len() < CODE_RUN
        && let Some(instruction) = isa.instruction_at(pc)
    {
        pc.address = pc.address.wrapping_add(instruction.size);
        let is_last = RUN_ENDS.iter().any(|end| instruction.text.starts_with(end));
        code.push((instruction.size, instruction.text));
        if is_last {
            break;
        }
    }
    code
}

fn out_of_turn() -> Failure {
    Failure::new(FailureKind::Crash, "corrupted the process that hosts it")
}
