//! Where an ELF file has code, and where its functions start.

use std::fs::File;
use std::ops::Range;

use object::read::ReadCache;
use object::read::elf::{ElfFile64, FileHeader};
use object::{Endianness, Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};

/// The registers that hold a kernel's address leave out its low 8 bits.
const KERNEL_ALIGNMENT: u64 = 256;

/// A function of a code object, by its symbol.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Function {
    /// The symbol's name, which is mangled.
    pub name: String,
    /// Its code.
    pub addresses: Range<u64>,
}

/// Every list is in order of ELF address.
#[derive(Debug)]
pub(crate) struct Layout {
    /// The executable sections, of which there is at least one. They do not overlap.
    pub(crate) code: Vec<Range<u64>>,
    /// Where an instruction is sure to start.
    pub(crate) symbols: Vec<u64>,
    /// Where a kernel may start.
    pub(crate) entry_points: Vec<u64>,
    functions: Vec<Function>,
}

impl Layout {
    pub(crate) fn read(file: File) -> Result<Self, String> {
        let length = file.metadata().map_err(|error| error.to_string())?.len();
        let cache = ReadCache::new(file);
        let elf = ElfFile64::<Endianness, _>::parse(&cache)
            .map_err(|error| format!("not a whole 64-bit ELF file ({length} bytes): {error}"))?;
        if elf.elf_header().e_machine(elf.endian()) != object::elf::EM_AMDGPU {
            return Err("an ELF file that is not for an AMD GPU".into());
        }
        let mut code = Vec::new();
        for section in elf.sections().filter(|section| section.kind() == SectionKind::Text) {
            let (offset, size) = section.file_range().unwrap_or_default();
            if offset.saturating_add(size) > length {
                return Err(format!("byte {length}: the file ends inside its code"));
            }
            code.push(section.address()..section.address().saturating_add(size));
        }
        code.retain(|section| !section.is_empty());
        code.sort_by_key(|section| section.start);
        code.dedup_by(|next, previous| next.start < previous.end);
        if code.is_empty() {
            return Err("no code was found in it: it has no executable section with content".into());
        }

        let (mut symbols, mut functions) = (Vec::new(), Vec::new());
        for symbol in elf.symbols().chain(elf.dynamic_symbols()) {
            let start = symbol.address();
            let section = code.get(code.partition_point(|section| section.end <= start));
            let Some(section) = section.filter(|it| it.start <= start) else { continue };
            if symbol.section_index().is_none() {
                continue;
            }
            symbols.push(start);
            if symbol.kind() == SymbolKind::Text && symbol.size() > 0 {
                functions.push(Function {
                    name: rocprof_oracle_files::text(symbol.name_bytes().unwrap_or_default()),
                    addresses: start..start.saturating_add(symbol.size()).min(section.end),
                });
            }
        }
        functions.sort_by_key(|function| function.addresses.start);
        functions.dedup_by_key(|function| function.addresses.start);
        let starts = symbols.iter().copied().chain(code.iter().map(|section| section.start));
        let entry_points = ordered(starts.filter(|it| it % KERNEL_ALIGNMENT == 0).collect());
        Ok(Self { code, symbols: ordered(symbols), entry_points, functions })
    }

    pub(crate) fn function_at(&self, address: u64) -> Option<&Function> {
        let after = self.functions.partition_point(|it| it.addresses.start <= address);
        self.functions[..after].last().filter(|function| function.addresses.contains(&address))
    }

    /// Whether the symbols show that no kernel starts at `address`. A kernel whose arguments are
    /// preloaded is entered one unit of alignment past its symbol.
    pub(crate) fn rules_out_entry(&self, address: u64) -> bool {
        let is_symbol = |address| self.symbols.binary_search(&address).is_ok();
        self.function_at(address).is_some()
            && !is_symbol(address)
            && !is_symbol(address.wrapping_sub(KERNEL_ALIGNMENT))
    }

    /// The address after the last instruction.
    pub(crate) fn end(&self) -> u64 {
        self.code.last().map_or(0, |section| section.end)
    }
}

fn ordered(mut addresses: Vec<u64>) -> Vec<u64> {
    addresses.sort_unstable();
    addresses.dedup();
    addresses
}
