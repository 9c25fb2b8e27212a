//! Calls into the library.
//!
//! Every function of both interfaces takes only integers and pointers, and releases disagree on
//! their widths. So each argument is passed as a whole register, and each result is given a zeroed
//! 64-bit slot, which holds a narrower value just as well on the little-endian hosts of ROCm.

#![expect(unsafe_code, reason = "the C boundary")]

use std::ffi::{CStr, c_char};
use std::mem::ManuallyDrop;
use std::path::Path;

use super::Refusal;

/// More agents, counters, dimensions or configurations than any machine has.
const MAX_COUNT: u32 = 1 << 16;
const MAX_ARGUMENTS: usize = 7;

type Function = unsafe extern "C" fn(u64, u64, u64, u64, u64, u64, u64) -> u64;

/// It is never unloaded, since the GPU runtime has threads that outlive the calls.
pub(super) struct Symbols(ManuallyDrop<libloading::Library>);

impl Symbols {
    pub(super) fn load(path: &Path) -> Result<Self, Refusal> {
        // A bare name is for the loader's search path, unless the working folder has it.
        let path = if path.exists() { Path::new(".").join(path) } else { path.to_owned() };
        // SAFETY: loading runs the library's code, for which this process exists.
        match unsafe { libloading::Library::new(&path) } {
            Ok(library) => Ok(Self(ManuallyDrop::new(library))),
            Err(error) => {
                let cause = std::error::Error::source(&error).unwrap_or(&error);
                Err(Refusal::Unusable(format!("cannot be loaded: {cause}")))
            }
        }
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.function(name).is_ok()
    }

    /// Calls `name(inputs..., &outputs...)`.
    pub(super) fn outputs<const N: usize>(
        &self,
        name: &str,
        inputs: &[u64],
    ) -> Result<[Output; N], Refusal> {
        let mut slots = [0_u64; N];
        let addresses = slots.iter_mut().map(|slot| (&raw mut *slot).expose_provenance() as u64);
        self.call(name, inputs.iter().copied().chain(addresses))?;
        Ok(slots.map(Output))
    }

    /// Calls `name(before..., array, after..., length)`, which fills the array.
    pub(super) fn array(
        &self,
        name: &str,
        [before, after]: [&[u64]; 2],
        length: u64,
    ) -> Result<Vec<u64>, Refusal> {
        let mut array = vec![0; length as usize];
        if length > 0 {
            let address = array.as_mut_ptr().expose_provenance() as u64;
            self.call(name, [before, &[address], after, &[length]].concat())?;
        }
        Ok(array)
    }

    /// Calls `name(inputs...)`, which returns an `int` or something wider.
    pub(super) fn number(&self, name: &str, inputs: &[u64]) -> Result<u64, Refusal> {
        Ok(u64::from(self.call(name, inputs.iter().copied())? as u32))
    }

    /// As [`number`](Self::number), for one that sizes a list.
    pub(super) fn count(&self, name: &str, inputs: &[u64]) -> Result<u64, Refusal> {
        match self.number(name, inputs)? {
            count if count <= u64::from(MAX_COUNT) => Ok(count),
            count => Err(Refusal::Nonsense(format!(
                "answered {name} with {count}, past the limit of {MAX_COUNT}"
            ))),
        }
    }

    fn call(&self, name: &str, arguments: impl IntoIterator<Item = u64>) -> Result<u64, Refusal> {
        let function = self.function(name)?;
        let mut arguments = arguments.into_iter();
        let [a, b, c, d, e, f, g] = [(); MAX_ARGUMENTS].map(|()| arguments.next().unwrap_or(0));
        // SAFETY: in the 64-bit C conventions a callee ignores further integer arguments, and the
        // addresses among these are of memory that outlives the call.
        Ok(unsafe { function(a, b, c, d, e, f, g) })
    }

    fn function(&self, name: &str) -> Result<Function, Refusal> {
        // SAFETY: `call` gives the reason why one type serves every function.
        let symbol = unsafe { self.0.get::<Function>(name.as_bytes()) };
        symbol.map(|symbol| *symbol).map_err(|_| {
            Refusal::Unusable(format!("is not librocprofv3-list-avail.so: it has no {name}"))
        })
    }
}

/// What the library stored through a pointer.
#[derive(Clone, Copy)]
pub(super) struct Output(u64);

impl Output {
    pub(super) fn number(self) -> u64 {
        self.0
    }

    /// For a `const char **` only. A null is empty text.
    pub(super) fn text(self) -> String {
        let pointer = std::ptr::with_exposed_provenance::<c_char>(self.0 as usize);
        if pointer.is_null() {
            return String::new();
        }
        // SAFETY: the library's strings end in a NUL and last as long as it does.
        unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned()
    }
}
