//! The handle API of release 0.2.

#![expect(unsafe_code, reason = "the C boundary")]

use std::ptr;

use rocprof_oracle_records::{Batch, Isa, NoIsa, Sink, Status};

use crate::abi;
use crate::buffer::Buffer;
use crate::callbacks::{Call, on_data, on_isa, on_records};
use crate::library::function;

#[derive(Debug)]
pub(crate) struct HandleApi {
    create: abi::CreateHandle,
    destroy: abi::DestroyHandle,
    parse: abi::Parse,
    set_isa_callback: abi::SetCallback<Option<abi::IsaCallback>>,
    set_data_callback: Option<abi::SetCallback<Option<abi::DataCallback>>>,
    load: Option<abi::LoadCodeObject>,
    unload: Option<abi::UnloadCodeObject>,
}

impl HandleApi {
    pub(crate) fn resolve(code: &libloading::Library) -> Option<Self> {
        // SAFETY: each field has the type of its declaration, and `Library` keeps `code` beside it.
        unsafe {
            Some(Self {
                create: function(code, "create_handle")?,
                destroy: function(code, "destroy_handle")?,
                parse: function(code, "parse")?,
                set_isa_callback: function(code, "set_isa_callback")?,
                set_data_callback: function(code, "set_se_data_callback"),
                load: function(code, "codeobj_load"),
                unload: function(code, "codeobj_unload"),
            })
        }
    }
}

/// One decoder instance, with the code objects that were loaded into it. Destroyed on drop.
pub struct Handle<'library> {
    api: &'library HandleApi,
    raw: abi::Handle,
}

impl<'library> Handle<'library> {
    pub(crate) fn create(api: &'library HandleApi) -> Result<Self, Status> {
        let mut raw = abi::Handle { value: 0 };
        // SAFETY: `raw` is an out-parameter.
        succeeded(unsafe { (api.create)(&raw mut raw) })?;
        Ok(Self { api, raw })
    }

    /// Gives the library's own disassembler the ELF file that was loaded at `address`, where it
    /// took `size` bytes of memory.
    pub fn load_code_object(
        &mut self,
        id: u64,
        address: u64,
        size: u64,
        elf: &[u8],
    ) -> Result<(), Status> {
        let load = self.api.load.ok_or(Status::NOT_IMPLEMENTED)?;
        // SAFETY: the handle is live, and the library copies `elf` during the call.
        succeeded(unsafe { load(self.raw, id, address, size, elf.as_ptr(), elf.len() as u64) })
    }

    /// Takes a code object away again.
    pub fn unload_code_object(&mut self, id: u64) -> Result<(), Status> {
        let unload = self.api.unload.ok_or(Status::NOT_IMPLEMENTED)?;
        // SAFETY: the handle is live.
        succeeded(unsafe { unload(self.raw, id) })
    }

    /// Decodes one whole trace. Without `isa`, the library disassembles the loaded code objects.
    /// The status is also the sink's last batch.
    pub fn parse(&mut self, trace: &[u8], isa: Option<&dyn Isa>, sink: &mut dyn Sink) -> Status {
        let status = self.parse_buffer(&mut Buffer::copy_of(trace), isa, sink);
        sink.accept(Batch::Status(status));
        status
    }

    /// Like [`parse`](Self::parse) for several whole traces, which the library pulls through its
    /// data callback.
    pub fn parse_chunks(
        &mut self,
        chunks: impl IntoIterator<Item = impl AsRef<[u8]>>,
        isa: Option<&dyn Isa>,
        sink: &mut dyn Sink,
    ) -> Status {
        let status = (chunks.into_iter())
            .map(|chunk| self.run(Input::Pulled(&mut Buffer::copy_of(chunk.as_ref())), isa, sink))
            .find(|&status| status != Status::SUCCESS)
            .unwrap_or(Status::SUCCESS);
        sink.accept(Batch::Status(status));
        status
    }

    pub(crate) fn parse_buffer(
        &mut self,
        trace: &mut Buffer,
        isa: Option<&dyn Isa>,
        sink: &mut dyn Sink,
    ) -> Status {
        self.run(Input::Passed(trace), isa, sink)
    }

    fn run(&mut self, input: Input<'_>, isa: Option<&dyn Isa>, sink: &mut dyn Sink) -> Status {
        let Self { api, raw } = *self;
        let ((start, size), pending) = match input {
            Input::Passed(trace) => (trace.as_raw(), None),
            Input::Pulled(trace) => ((ptr::null_mut(), 0), Some(trace)),
        };
        let data_callback = pending.is_some().then_some(on_data as abi::DataCallback);
        let isa_callback = isa.is_some().then_some(on_isa as abi::IsaCallback);
        // SAFETY: the handle is live, and the callbacks expect a `Call`, which outlives the parse.
        // The library keeps the pointer, but every parse replaces it first.
        Call::new(pending, isa.unwrap_or(&NoIsa), sink, true).run(|call| unsafe {
            let data_set = match api.set_data_callback {
                Some(set) => set(raw, data_callback, call),
                None if data_callback.is_some() => Status::NOT_IMPLEMENTED,
                None => Status::SUCCESS,
            };
            succeeded(data_set)
                .and_then(|()| succeeded((api.set_isa_callback)(raw, isa_callback, call)))
                .map_or_else(|status| status, |()| (api.parse)(raw, start, size, on_records, call))
        })
    }
}

impl Drop for Handle<'_> {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and is never used again.
        unsafe { (self.api.destroy)(self.raw) };
    }
}

/// How a trace reaches the library.
enum Input<'a> {
    Passed(&'a mut Buffer),
    Pulled(&'a mut Buffer),
}

fn succeeded(status: Status) -> Result<(), Status> {
    if status == Status::SUCCESS { Ok(()) } else { Err(status) }
}
