//! The files that hold a trace's program. None of these targets runs a disassembler.

use std::io::Read;

use flate2::Compression;
use flate2::read::ZlibEncoder;
use rocprof_oracle_isa::{CodeObject, IsaFinder, read_listing};
use rocprof_oracle_records::{Listing, Pc};
use rocprof_oracle_sqtt::Architecture;

use crate::{Target, with_file};

pub(crate) const ELF: Target =
    Target { name: "elf", run: elf, inputs: || vec![code_object(true), code_object(false)] };
pub(crate) const BUNDLE: Target = Target { name: "bundle", run: bundle, inputs: bundles };
pub(crate) const LISTING: Target = Target { name: "listing", run: listing, inputs: listings };

/// The offset and the address of the one kernel, and its length.
const KERNEL: u64 = 0x100;
const KERNEL_BYTES: u64 = 8;

fn words(values: &[u64]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// An ELF file with one kernel. Unless it `is_finished`, it has no null section and no symbol, and
/// its header holds only the place of the sections.
fn code_object(is_finished: bool) -> Vec<u8> {
    const NAMES: &[u8; 24] = b"\0.text\0.strtab\0.symtab\0\0";
    const GLOBAL_FUNCTION: u64 = 0x12;
    let (names, symbols, sections) = (0x108, 0x120, 0x150);
    let mut file = vec![0; KERNEL as usize];
    file.extend(words(&[0xbfb0_0000_7e00_0000]));
    file.extend(NAMES);
    file.extend(words(&[0, 0, 0, 1 | GLOBAL_FUNCTION << 32 | 1 << 48, KERNEL, KERNEL_BYTES]));
    // Name and type, flags, address, offset, size, link, alignment and the size of an entry.
    let table = [
        [0; 8],
        [1 | 1 << 32, 6, KERNEL, KERNEL, KERNEL_BYTES, 0, 0, 0],
        [7 | 3 << 32, 0, 0, names, NAMES.len() as u64, 0, 0, 0],
        [15 | 2 << 32, 0, 0, symbols, sections - symbols, 2, 8, 24],
    ];
    file.extend(words(if is_finished { &table[..] } else { &table[1..3] }.as_flattened()));
    let mut set =
        |offset: usize, bytes: &[u8]| file[offset..][..bytes.len()].copy_from_slice(bytes);
    set(40, &sections.to_le_bytes());
    set(60, &[2, 0, 1, 0]);
    if is_finished {
        set(0, b"\x7fELF\x02\x01\x01\x40\x02\0\0\0\0\0\0\0\x03\0\xe0\0\x01");
        set(48, &[0x48, 0, 0, 0, 64, 0, 0, 0, 0, 0, 64, 0, 4, 0, 2, 0]);
    }
    file
}

fn elf(input: &[u8]) -> bool {
    let object = CodeObject::from_bytes(input).expect("a writable scratch folder");
    object.assume(Architecture::Gfx12);
    let Ok(entries) = object.entry_points() else { return false };
    assert!(entries.is_sorted_by(|a, b| a < b) && entries.iter().all(|entry| entry % 256 == 0));
    true
}

fn bundles() -> Vec<Vec<u8>> {
    const OBJECTS_OFFSET: u64 = 256;
    let object = code_object(true);
    let mut plain = [&b"__CLANG_OFFLOAD_BUNDLE__"[..], &words(&[3])].concat();
    for (target, size) in [
        ("host-x86_64-unknown-linux-gnu-", 0),
        ("hipv4-amdgcn-amd-amdhsa--gfx942:xnack-", object.len()),
        ("hipv4-amdgcn-amd-amdhsa--gfx1200", object.len()),
    ] {
        plain.extend(words(&[OBJECTS_OFFSET, size as u64, target.len() as u64]));
        plain.extend(target.bytes());
    }
    plain.resize(OBJECTS_OFFSET as usize, 0);
    plain.extend(object);

    let mut zlib = Vec::new();
    ZlibEncoder::new(&plain[..], Compression::default()).read_to_end(&mut zlib).expect("memory");
    // A frame of one block, which is stored as it is.
    let last_raw_block = (plain.len() as u32) << 3 | 1;
    let zstd = [b"\x28\xb5\x2f\xfd\0\x20", &last_raw_block.to_le_bytes()[..3], &plain].concat();
    let mut all = vec![plain];
    for (version, header_bytes) in [(1, 20), (2, 24), (3, 32)] {
        for (method, packed) in [(0, &zlib), (1, &zstd)] {
            let mut file = [*b"CCOB", [version, 0, method, 0]].concat();
            file.resize(header_bytes, 0);
            all.push([&file[..], packed].concat());
        }
    }
    all
}

fn bundle(input: &[u8]) -> bool {
    with_file("k_gfx1200.co", input, |path| {
        let placed = format!("{}@0x0", path.display()).parse().expect("a path and an address");
        IsaFinder::with_flags(None, &[placed]).is_ok_and(|finder| {
            finder.find(&path.with_extension("att")).function_at(Pc::new(0, KERNEL)).is_some()
        })
    })
}

fn listings() -> Vec<Vec<u8>> {
    let texts = [
        "# a comment\n1 256 8 s_load_b64 s[0:1], s[4:5], 0x0\n1 264 4 s_endpgm\n",
        r#"{"code":[["; k",0,0,"",1,256,0,0,0,0],["v_nop",0,1,"a.hip:1",1,256,2,8,0,1],
            ["s_endpgm",0,2,"",1,260,2,8]]}"#,
        "\"CodeObj\",\"Vaddr\",\"Instruction\",\"Hitcount\",\"Latency\",\"Stall\",\"Idle\"\n\
         1,256,\"v_mov_b32 v0, 0\",2,8,0,1\n1,260,\"s_endpgm\",2,8,0,0\n",
    ];
    texts.map(Vec::from).into()
}

/// Fixtures and `isa` store a program as a listing, whichever file it came from.
fn listing(input: &[u8]) -> bool {
    let Ok(listing) = with_file("isa.txt", input, read_listing) else { return false };
    assert_eq!(listing.to_string().parse::<Listing>().as_ref(), Ok(&listing));
    !listing.is_empty()
}
