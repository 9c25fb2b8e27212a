//! The child's side.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::io;
use std::marker::PhantomData;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use rocprof_oracle_records::{Batch, Isa, IsaInstruction, Pc, Records, Sink};
use serde::Serialize;

use super::protocol::{Code, Description, Reply, Request, Source, batch_bytes};
use crate::Library;
use crate::buffer::{Buffer, Mapping};
use crate::child::{Failure, FailureKind, Parent, limit_memory};

/// Records are sent when this many bytes of them have gathered.
const SEND_BYTES: u64 = 256 << 10;
/// The pages of a trace are given back each time that it has yielded this many bytes of records.
const RELEASE_BYTES: u64 = 128 << 20;

/// Serves one [`Worker`](super::Worker) until the parent goes away. It is all that the child's
/// `main` should do.
pub fn serve<Fold: Sink + Default + Serialize>() -> io::Result<()> {
    let mut parent = Parent::connect()?;
    let path: OsString = parent.receive()?;
    let library = match Library::load(Path::new(&path)) {
        Ok(library) => library,
        Err(error) => return parent.send(&Err::<Description, _>(error.cause)),
    };
    parent.send(&Ok::<_, String>(Description {
        version: library.version(),
        has_handle_api: library.has_handle_api(),
        oracle_identity: library.oracle_identity(),
    }))?;
    let server = Server::<Fold> { library, parent: RefCell::new(parent), fold: PhantomData };
    loop {
        let request = server.parent.borrow_mut().receive()?;
        let reply = panic::catch_unwind(AssertUnwindSafe(|| server.answer(request)));
        server.send(&reply.unwrap_or_else(|panic| Reply::Failed(Failure::of_panic(&*panic))));
    }
}

struct Server<Fold> {
    library: Library,
    parent: RefCell<Parent>,
    fold: PhantomData<Fold>,
}

impl<Fold: Sink + Default + Serialize> Server<Fold> {
    /// A failure to send means that the parent is gone, and this process is about to be.
    fn send(&self, reply: &Reply<Fold>) {
        _ = self.parent.borrow_mut().send(reply);
    }

    fn answer(&self, request: Request<'_>) -> Reply<Fold> {
        let result = if request.fold {
            let mut fold = Fold::default();
            self.decode(&request, &mut fold).map(|()| Reply::Folded(fold))
        } else {
            let (mut records, mut bytes) = (Box::<Records>::default(), 0);
            let mut gather = |batch: Batch<'_>| {
                if bytes >= SEND_BYTES {
                    self.send(&Reply::Records(std::mem::take(&mut records)));
                    bytes = 0;
                }
                bytes += batch_bytes(batch);
                records.accept(batch);
            };
            self.decode(&request, &mut gather).map(|()| Reply::Records(records))
        };
        result.unwrap_or_else(|error| {
            let message = format!("could not be given the trace: {error}");
            Reply::Failed(Failure::new(FailureKind::Unavailable, message))
        })
    }

    fn decode(&self, request: &Request<'_>, sink: &mut dyn Sink) -> io::Result<()> {
        limit_memory(request.memory)?;
        let (mut buffer, release_pages) = match &request.source {
            Source::Bytes(bytes) => (Buffer::copy_of(bytes), None),
            Source::File(path) => {
                let mapping = Mapping::of(Path::new(path))?;
                let release_pages = mapping.page_releaser();
                (Buffer::Mapped(mapping), Some(release_pages))
            }
        };
        let mut delivered = 0;
        let mut metered = |batch: Batch<'_>| {
            let before = delivered;
            delivered += batch_bytes(batch);
            if delivered > request.record_bytes {
                let limit = request.record_bytes >> 20;
                let message = format!("flooded its caller with more than {limit} MiB of records");
                // Decoders ignore a callback's status, so only the parent can stop this one.
                return self.send(&Reply::Failed(Failure::new(FailureKind::Flood, message)));
            }
            if before / RELEASE_BYTES != delivered / RELEASE_BYTES {
                release_pages.iter().for_each(|release| release());
            }
            sink.accept(batch);
        };
        let asked = ParentIsa { server: self, known: RefCell::default() };
        let isa = request.listing.as_deref().map_or(&asked as &dyn Isa, |listing| listing);
        let status = self.library.parse_buffer(&mut buffer, isa, &mut metered);
        sink.accept(Batch::Status(status));
        Ok(())
    }
}

/// The parent's program, fetched a run of instructions at a time.
struct ParentIsa<'a, Fold> {
    server: &'a Server<Fold>,
    known: RefCell<HashMap<Pc, Option<IsaInstruction<'static>>>>,
}

impl<Fold: Sink + Default + Serialize> Isa for ParentIsa<'_, Fold> {
    fn instruction_at(&self, pc: Pc) -> Option<IsaInstruction<'_>> {
        let mut known = self.known.borrow_mut();
        if !known.contains_key(&pc) {
            self.server.send(&Reply::NeedCode(pc));
            let code: Code<'static> = self.server.parent.borrow_mut().receive().ok()?;
            let mut next = pc;
            for (size, text) in code {
                known.insert(next, Some(IsaInstruction { text, size }));
                next.address = next.address.wrapping_add(size);
            }
        }
        known.entry(pc).or_default().clone()
    }
}
