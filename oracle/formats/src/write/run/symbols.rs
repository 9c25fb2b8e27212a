//! The table of kernel symbols, which grows to cover the kernels that the source has none for.

use std::io;
use std::sync::Arc;

use super::symbol_of;
use crate::id_table::{Budget, IdTable};
use crate::model::SymbolTable;
use crate::write::FileSet;
use crate::{Event, KernelSymbol, Name, Process};

pub(in crate::write) struct Symbols {
    by_id: SymbolTable,
    /// The id that the kernels without one get, by the digest of their name.
    by_name: IdTable<[u64; 1]>,
    highest_id: u64,
    budget: Arc<Budget>,
}

impl Symbols {
    pub(super) fn new(process: &Process, files: &FileSet) -> Self {
        let budget = Budget::new(2 * files.buffer_bytes as u64, &files.folder);
        let (by_id, by_name) = Default::default();
        let mut symbols = Self { by_id, by_name, highest_id: 0, budget };
        process.all_symbols().for_each(|symbol| symbols.add(symbol));
        symbols
    }

    fn add(&mut self, symbol: Arc<KernelSymbol>) {
        self.highest_id = self.highest_id.max(symbol.id);
        self.by_id.insert(symbol.id, symbol, &self.budget);
    }

    /// The symbol of the kernel `event`, which is called `name`.
    pub(super) fn of(&mut self, event: &Event, name: &Name) -> Arc<KernelSymbol> {
        let id = event.kernel_id.or_else(|| Some(self.by_name.get(name.digest())?[0]));
        let id = id.unwrap_or_else(|| {
            let unused = self.highest_id.wrapping_add(1);
            self.by_name.insert(name.digest(), [unused], &self.budget);
            unused
        });
        self.by_id.get(id).unwrap_or_else(|| {
            let symbol = Arc::new(KernelSymbol { id, ..symbol_of(event) });
            self.add(symbol.clone());
            symbol
        })
    }

    pub(in crate::write) fn contains(&self, id: u64) -> bool {
        self.by_id.get(id).is_some()
    }

    pub(in crate::write) fn iter(&self) -> impl Iterator<Item = Arc<KernelSymbol>> {
        self.by_id.iter().map(|(_, symbol)| symbol)
    }

    /// Fails if symbols were lost.
    pub(super) fn check(&self) -> io::Result<()> {
        self.budget.check()
    }
}
