//! The decoder instances of release 0.2's interface.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rocprof_oracle_records::Status;

use crate::callbacks::{Callback, DataFunction, IsaFunction};
use crate::code_objects::CodeObjects;
use crate::filter::Filter;

static INSTANCES: Mutex<BTreeMap<u64, Instance>> = Mutex::new(BTreeMap::new());
/// Numbers are never reused, so a destroyed handle stays invalid.
static NEXT_NUMBER: AtomicU64 = AtomicU64::new(1);

/// A parse works on a copy, so callbacks may call the library and parses may run at once.
#[derive(Clone, Default)]
pub(crate) struct Instance {
    pub(crate) data: Option<Callback<DataFunction>>,
    pub(crate) isa: Option<Callback<IsaFunction>>,
    pub(crate) code_objects: CodeObjects,
    pub(crate) filter: Filter,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Handle {
    number: u64,
}

impl Handle {
    pub(crate) fn create() -> Self {
        let number = NEXT_NUMBER.fetch_add(1, Ordering::Relaxed);
        instances().insert(number, Instance::default());
        Self { number }
    }

    pub(crate) fn destroy(self) -> Result<(), Status> {
        instances().remove(&self.number).map(drop).ok_or(Status::INVALID_ARGUMENT)
    }

    pub(crate) fn with<T>(self, action: impl FnOnce(&mut Instance) -> T) -> Result<T, Status> {
        instances().get_mut(&self.number).map(action).ok_or(Status::INVALID_ARGUMENT)
    }
}

fn instances() -> MutexGuard<'static, BTreeMap<u64, Instance>> {
    INSTANCES.lock().unwrap_or_else(PoisonError::into_inner)
}
