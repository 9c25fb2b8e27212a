//! What can be wrong with one file, taken alone.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use rocprof_oracle_files::shown;

/// A place in a file. Offsets in a gzipped file count unpacked bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Position {
    /// No one place.
    #[default]
    Whole,
    /// An offset from the start.
    Byte(u64),
    /// A line, from 1, and the offset at which it starts.
    Line(u64, u64),
    /// A table of a database, and a row's id.
    Row(&'static str, u64),
    /// An OTF2 location, and an offset in its event file.
    Location(u64, u64),
}

impl fmt::Display for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole => write!(formatter, "the whole file"),
            Self::Byte(offset) => write!(formatter, "byte offset {offset}"),
            Self::Line(line, offset) => write!(formatter, "line {line} (byte offset {offset})"),
            Self::Row(table, id) => write!(formatter, "row {id} of {table}"),
            Self::Location(id, offset) => {
                write!(formatter, "byte offset {offset} of location {id}")
            }
        }
    }
}

/// A way in which a file can be wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum FaultKind {
    /// It, or a part of its archive, cannot be opened or read.
    Unreadable,
    /// It holds nothing at all.
    Empty,
    /// It ends before its content does.
    Truncated,
    /// Its syntax or structure is broken.
    Corrupt,
    /// It is not in the format that its name claims.
    Foreign,
    /// It uses a feature, or has a size, that the reader refuses.
    Unsupported,
    /// Text is not UTF-8. Reading goes on.
    InvalidUtf8,
    /// A field is missing or cannot be what it says. Reading goes on.
    BadValue,
    /// A record refers to a string, agent, symbol or row that the file lacks.
    DanglingKey,
    /// Two parts of one file contradict each other, such as a slice and its `begin_ns`.
    Inconsistent,
    /// A CSV row has more or fewer fields than the header.
    RowWidth,
    /// CSV text has quotes that its writer did not escape. The row was recovered.
    UnescapedQuote,
    /// A converted CSV has a lone `"` as the agent of a free, which is read as no agent.
    LoneQuote,
    /// A spreadsheet rounded an integer, or wrote a number that has two readings.
    LostDigits,
    /// SQLite's integrity check fails.
    Integrity,
    /// A journal beside the database shows that its writer did not finish.
    UnfinishedWrite,
    /// A view has more or fewer rows than its table.
    HiddenRows,
    /// A begin with no end, or an end with no begin.
    Unbalanced,
    /// Perfetto says that it lost data.
    DataLoss,
    /// OTF2 definitions are missing or contradict each other or the events.
    Definitions,
    /// A count that a converter's OTF2 is known to declare wrongly: in C++, the events of a GPU
    /// location; in Python, the definitions.
    DeclaredEventCount,
    /// The OTF2 system tree has no accelerator node for the GPUs that it has events of.
    NoAcceleratorNode,
    /// It was written to while it was read, so that nothing else can be said of it.
    Changed,
}

/// Every occurrence of one kind of fault in one file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// What is wrong.
    pub kind: FaultKind,
    /// How often.
    pub count: u64,
    /// The first few; never empty.
    pub examples: Vec<Occurrence>,
}

/// One occurrence of a fault. It displays as file, place and cause.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Occurrence {
    /// The file, which in an OTF2 archive may not be the anchor.
    pub file: PathBuf,
    /// The place in it.
    pub position: Position,
    /// What was found there.
    pub cause: String,
}

impl fmt::Display for Occurrence {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: ", shown(&self.file))?;
        if self.position != Position::Whole {
            write!(formatter, "{}: ", self.position)?;
        }
        formatter.write_str(&self.cause)
    }
}

/// Reading ends here: the sink has had enough, or a fault that says why has been recorded.
#[derive(Debug)]
pub(crate) struct Stop;

/// The result of a step of reading.
pub(crate) type Step<T = ()> = Result<T, Stop>;

/// Collects faults by kind, in bounded memory.
pub(crate) struct Faults {
    file: PathBuf,
    faults: Vec<Fault>,
}

impl Faults {
    const MAX_EXAMPLES: usize = 20;

    pub(crate) fn new(file: &Path) -> Self {
        Self { file: file.to_owned(), faults: Vec::new() }
    }

    pub(crate) fn has(&self, kind: FaultKind) -> bool {
        self.faults.iter().any(|fault| fault.kind == kind)
    }

    /// Names the file that the next faults are in.
    pub(crate) fn enter(&mut self, file: &Path) {
        file.clone_into(&mut self.file);
    }

    #[cold]
    pub(crate) fn add(&mut self, kind: FaultKind, position: Position, cause: impl fmt::Display) {
        let index = self.faults.iter().position(|fault| fault.kind == kind).unwrap_or_else(|| {
            self.faults.push(Fault { kind, count: 0, examples: Vec::new() });
            self.faults.len() - 1
        });
        let fault = &mut self.faults[index];
        fault.count += 1;
        if fault.examples.len() < Self::MAX_EXAMPLES {
            let file = self.file.clone();
            fault.examples.push(Occurrence { file, position, cause: cause.to_string() });
        }
    }

    /// Records a fault after which the file cannot be read further.
    #[cold]
    pub(crate) fn stop(&mut self, kind: FaultKind, at: Position, cause: impl fmt::Display) -> Stop {
        self.add(kind, at, cause);
        Stop
    }

    /// Records that reading failed, which in a gzipped file can mean that it is cut or corrupt.
    pub(crate) fn io(&mut self, position: Position, error: &io::Error) -> Stop {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => {
                self.stop(FaultKind::Truncated, position, "the compressed data is cut short")
            }
            io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput => {
                self.stop(FaultKind::Corrupt, position, error)
            }
            io::ErrorKind::FileTooLarge => self.stop(FaultKind::Unsupported, position, error),
            _ => self.stop(FaultKind::Unreadable, position, error),
        }
    }

    pub(crate) fn merge(&mut self, other: Self) {
        for fault in other.faults {
            let Some(known) = self.faults.iter_mut().find(|known| known.kind == fault.kind) else {
                self.faults.push(fault);
                continue;
            };
            known.count += fault.count;
            known.examples.extend(fault.examples);
            known.examples.truncate(Self::MAX_EXAMPLES);
        }
    }

    pub(crate) fn finish(self) -> Vec<Fault> {
        self.faults
    }
}
