//! A process's kernel symbols and host functions, in bounded memory.

use std::sync::Arc;

use super::{HostFunction, KernelSymbol, Name, Process};
use crate::id_table::{Budget, Entry, IdTable};

pub(crate) type SymbolTable = IdTable<Arc<KernelSymbol>>;

/// The symbols of a process while a reader collects them.
#[derive(Default)]
pub(crate) struct Symbols {
    /// Those that are in memory, in the file's order.
    first: Vec<Arc<KernelSymbol>>,
    by_id: SymbolTable,
}

impl Symbols {
    pub(crate) fn add(&mut self, symbol: KernelSymbol, budget: &Arc<Budget>) {
        let symbol = Arc::new(symbol);
        self.by_id.insert(symbol.id, symbol.clone(), budget);
        self.first.extend((!self.by_id.has_spilled()).then_some(symbol));
    }

    /// Gives `process` the symbols, and returns them by id.
    pub(crate) fn finish(self, process: &mut Process) -> Arc<SymbolTable> {
        let by_id = Arc::new(self.by_id);
        process.kernel_symbols = self.first;
        process.symbol_table = Some(by_id.clone());
        by_id
    }
}

impl Process {
    /// Its [`kernel_symbols`](Self::kernel_symbols), and then those that did not fit in memory.
    pub fn all_symbols(&self) -> impl Iterator<Item = Arc<KernelSymbol>> {
        let spilled = self.symbol_table.iter().flat_map(|table| table.spilled());
        self.kernel_symbols.iter().cloned().chain(spilled.map(|(_, symbol)| symbol))
    }

    /// The symbol with this id, of a process that was read from a file.
    pub fn symbol(&self, id: u64) -> Option<Arc<KernelSymbol>> {
        self.symbol_table.as_ref()?.get(id)
    }

    /// JSON's host functions, by id. They may follow the records, so only the process in
    /// [`Contents`](super::Contents) has them.
    pub fn host_functions(&self) -> impl Iterator<Item = HostFunction> {
        self.host_functions.iter().flat_map(|table| table.iter()).map(|(_, function)| function)
    }

    /// Frees its symbols and host functions, and their scratch file.
    pub fn drop_symbols(&mut self) {
        (self.kernel_symbols, self.symbol_table, self.host_functions) = Default::default();
    }
}

impl Entry for HostFunction {
    fn heap_bytes(&self) -> usize {
        self.device_function.capacity()
    }

    fn encode(&self) -> Vec<u8> {
        let ids = [self.host_function_id, self.kernel_id, self.code_object_id];
        [&ids.encode(), self.device_function.as_bytes()].concat()
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let (ids, name) = bytes.split_at_checked(size_of::<[u64; 3]>())?;
        let [host_function_id, kernel_id, code_object_id] = Entry::decode(ids)?;
        let device_function = str::from_utf8(name).ok()?.to_owned();
        Some(Self { host_function_id, kernel_id, code_object_id, device_function })
    }
}

impl KernelSymbol {
    fn spellings(&self) -> [Option<&Name>; 4] {
        [
            Some(&self.mangled),
            Some(&self.formatted),
            self.demangled.as_ref(),
            self.truncated.as_ref(),
        ]
    }
}

type Encoded = ([u64; 7], [Option<u64>; 3], [Option<String>; 4]);

impl Entry for Arc<KernelSymbol> {
    fn heap_bytes(&self) -> usize {
        let names = self.spellings().into_iter().flatten().map(Name::heap_bytes);
        size_of::<KernelSymbol>() + names.sum::<usize>()
    }

    fn encode(&self) -> Vec<u8> {
        let numbers = [
            self.id,
            self.code_object_id,
            self.kernel_object,
            self.kernarg_segment_size,
            self.kernarg_segment_alignment,
            self.group_segment_size,
            self.private_segment_size,
        ];
        let registers = [self.vgpr_count, self.accum_vgpr_count, self.sgpr_count];
        let names = self.spellings().map(|name| name.map(Name::as_str));
        serde_json::to_vec(&(numbers, registers, names)).expect("plain data goes into memory")
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let (numbers, registers, names): Encoded = serde_json::from_slice(bytes).ok()?;
        let [id, code_object_id, kernel_object, kernarg_size, kernarg_alignment, lds, scratch] =
            numbers;
        let [vgpr_count, accum_vgpr_count, sgpr_count] = registers;
        let [mangled, formatted, demangled, truncated] = names.map(|name| name.map(Name::from));
        Some(Arc::new(KernelSymbol {
            id,
            code_object_id,
            mangled: mangled?,
            formatted: formatted?,
            demangled,
            truncated,
            kernel_object,
            kernarg_segment_size: kernarg_size,
            kernarg_segment_alignment: kernarg_alignment,
            group_segment_size: lds,
            private_segment_size: scratch,
            vgpr_count,
            accum_vgpr_count,
            sgpr_count,
        }))
    }
}
