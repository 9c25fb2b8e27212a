//! Unpacking tar and zip archives, without leaving the target folder or filling the disk.

use std::cell::Cell;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufReader, ErrorKind, Read, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use lzma_rust2::XzReader;
use rocprof_oracle_formats::FileName;

/// What any archive may unpack to, however small it is.
const BASE_ALLOWANCE: u64 = 1 << 30;
/// The rest of the allowance, for each packed byte. Profiler output packs about 10 to 1.
const ALLOWANCE_PER_BYTE: u64 = 200;
const MAX_MEMBERS: u64 = 1_000_000;
/// What a tar reader may take in between two members: long names and extended headers.
const MAX_HEADER_BYTES: u64 = 16 << 20;
/// How much of a damaged zip is searched for the names of its members.
const MAX_SCANNED_BYTES: u64 = 64 << 20;
/// `xz -9` needs 65 MiB.
const MAX_XZ_MEMORY_KIB: u32 = 256 << 10;

const XZ_MAGIC: &[u8] = b"\xfd7zXZ\0";
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
const ZIP_NAME_LENGTH_OFFSET: usize = 26;
const ZIP_NAME_OFFSET: usize = 30;
const TAR_MAGIC: &[u8] = b"ustar";
const TAR_MAGIC_OFFSET: usize = 257;

/// Documents, packages and model weights that are zip files inside, and hold no profile.
const OTHER_ZIP_EXTENSIONS: [&str; 12] =
    ["ckpt", "docx", "egg", "jar", "keras", "npz", "ods", "pptx", "pt", "pth", "whl", "xlsx"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// Plain or gzipped.
    Tar,
    TarXz,
    Zip,
}

impl Kind {
    /// By content; or by name, so that a damaged archive is reported and not passed over.
    pub(super) fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        let named = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
        let start = head(rocprof_oracle_files::open(path));
        if is_tar(&start) {
            Some(Self::Tar)
        } else if start.starts_with(XZ_MAGIC) {
            let holds_tar = is_tar(&head(Self::TarXz.open(path)));
            (holds_tar || named(&[".tar.xz", ".txz"])).then_some(Self::TarXz)
        } else if start.starts_with(ZIP_MAGIC) {
            let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
            (!OTHER_ZIP_EXTENSIONS.contains(&extension)).then_some(Self::Zip)
        } else if named(&[".tar", ".tar.gz", ".tgz", ".tar.xz", ".txz"]) {
            Some(Self::Tar)
        } else {
            named(&[".zip"]).then_some(Self::Zip)
        }
    }

    fn open(self, path: &Path) -> io::Result<Box<dyn Read>> {
        let file = rocprof_oracle_files::open(path)?;
        Ok(match self {
            Self::TarXz => Box::new(XzReader::new_mem_limit(file, true, MAX_XZ_MEMORY_KIB)),
            Self::Tar | Self::Zip => Box::new(file),
        })
    }
}

fn head(input: io::Result<impl Read>) -> Vec<u8> {
    let mut bytes = Vec::new();
    // Whatever could be read decides; the unpacker reports the fault.
    let _ = input.and_then(|input| input.take(512).read_to_end(&mut bytes));
    bytes
}

fn is_tar(start: &[u8]) -> bool {
    start.get(TAR_MAGIC_OFFSET..).is_some_and(|rest| rest.starts_with(TAR_MAGIC))
}

/// What an archive, with those inside it, may still unpack to.
#[derive(Debug)]
pub(super) struct Allowance {
    limit: u64,
    bytes: u64,
    members: u64,
}

impl Allowance {
    pub(super) fn new(archive: &Path, limit: Option<u64>) -> Self {
        let packed = fs::metadata(archive).map_or(0, |metadata| metadata.len());
        let usual = BASE_ALLOWANCE.saturating_add(packed.saturating_mul(ALLOWANCE_PER_BYTE));
        Self { limit: limit.unwrap_or(usual), bytes: 0, members: 0 }
    }

    fn admit(&mut self, bytes: u64) -> Result<(), Fault> {
        self.members += 1;
        self.bytes = self.bytes.saturating_add(bytes);
        if self.members > MAX_MEMBERS {
            Err(Fault::TooLarge(format!("holds more than {MAX_MEMBERS} members")))
        } else if self.bytes > self.limit {
            let limit = self.limit;
            Err(Fault::TooLarge(format!("unpacks to more than {limit} bytes (see --unpack-limit)")))
        } else {
            Ok(())
        }
    }
}

/// Why unpacking stopped.
#[derive(Debug)]
pub(super) enum Fault {
    Damaged(String),
    TooLarge(String),
    /// Not the archive's fault: the scratch folder cannot be written.
    Scratch(io::Error),
}

/// Writes the members of one archive under a folder. It never makes a symbolic link, so no later
/// member can be led outside.
pub(super) struct Unpacker<'a> {
    folder: &'a Path,
    allowance: &'a mut Allowance,
    /// Members whose names lead outside the folder.
    pub(super) escaping: Vec<PathBuf>,
    /// Symbolic links and devices.
    pub(super) left_out: Vec<PathBuf>,
    /// Whether a member is named like a profiler's output, even one that could not be unpacked.
    pub(super) shows_profile: bool,
}

impl<'a> Unpacker<'a> {
    pub(super) fn new(folder: &'a Path, allowance: &'a mut Allowance) -> Self {
        Self { folder, allowance, escaping: Vec::new(), left_out: Vec::new(), shows_profile: false }
    }

    pub(super) fn unpack(&mut self, archive: &Path, kind: Kind) -> Result<(), Fault> {
        let unopened = |error| Fault::Damaged(format!("{error}"));
        match kind {
            Kind::Zip => {
                let open = || File::open(archive).map(BufReader::new).map_err(unopened);
                let ending = self.unpack_zip(open()?);
                if ending.is_err() {
                    self.scan_zip_names(open()?);
                }
                ending
            }
            Kind::Tar | Kind::TarXz => self.unpack_tar(kind.open(archive).map_err(unopened)?),
        }
    }

    fn unpack_tar(&mut self, input: impl Read) -> Result<(), Fault> {
        let meter = Meter::default();
        let damaged = |error: io::Error| {
            Fault::Damaged(format!("at byte {} of the tar stream: {error}", meter.read.get()))
        };
        meter.allow(0);
        let mut archive = tar::Archive::new(Metered(input, &meter));
        for entry in archive.entries().map_err(damaged)? {
            let mut entry = entry.map_err(damaged)?;
            let (name, size) = (entry.path().map_err(damaged)?.into_owned(), entry.size());
            self.allowance.admit(size)?;
            meter.allow(size);
            match entry.header().entry_type() {
                kind if kind.is_file() || kind.is_contiguous() || kind.is_gnu_sparse() => {
                    self.write(&name, size, &mut entry)?;
                }
                kind if kind.is_hard_link() => {
                    self.link(&name, &entry.link_name().map_err(damaged)?.unwrap_or_default());
                }
                kind if kind.is_dir() || kind.is_pax_global_extensions() => {}
                _ => self.left_out.push(name),
            }
        }
        if meter.ended.get() {
            return Err(damaged(io::Error::other("it ends without the end-of-archive blocks")));
        }
        // The checksum of a compressed stream comes after the last member.
        io::copy(&mut archive.into_inner(), &mut io::sink()).map(drop).map_err(damaged)
    }

    fn unpack_zip(&mut self, input: impl Read + Seek) -> Result<(), Fault> {
        let mut archive =
            zip::ZipArchive::new(input).map_err(|error| Fault::Damaged(error.to_string()))?;
        for index in 0..archive.len() {
            let mut entry = archive
                .by_index(index)
                .map_err(|error| Fault::Damaged(format!("member {}: {error}", index + 1)))?;
            // Some Windows programs separate folders with backslashes.
            let slash = |&byte| if byte == b'\\' { b'/' } else { byte };
            let name: Vec<u8> = entry.name_raw().iter().map(slash).collect();
            let (name, size) = (Path::new(OsStr::from_bytes(&name)), entry.size());
            self.allowance.admit(size)?;
            if entry.is_symlink() {
                self.left_out.push(name.to_owned());
            } else if !entry.is_dir() {
                self.write(name, size, &mut entry)?;
            }
        }
        Ok(())
    }

    /// A zip's index is at its end, so the names in a cut one are only in the members' own headers.
    fn scan_zip_names(&mut self, input: impl Read) {
        let mut start = Vec::new();
        let _ = input.take(MAX_SCANNED_BYTES).read_to_end(&mut start);
        let names = memchr::memmem::find_iter(&start, ZIP_MAGIC).filter_map(|at| {
            let length =
                u16::from_le_bytes(*start.get(at + ZIP_NAME_LENGTH_OFFSET..)?.first_chunk()?);
            start.get(at + ZIP_NAME_OFFSET..)?.get(..length.into())
        });
        self.shows_profile |=
            names.map(OsStr::from_bytes).any(|name| is_named_like_a_profile(name.as_ref()));
    }

    /// Where the member `name` goes, unless that is outside the folder.
    fn place(&mut self, name: &Path) -> Option<PathBuf> {
        self.shows_profile |= is_named_like_a_profile(name);
        let stays = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if name.components().all(stays) {
            return Some(self.folder.join(name));
        }
        self.escaping.push(name.to_owned());
        None
    }

    fn write(&mut self, name: &Path, size: u64, content: &mut dyn Read) -> Result<(), Fault> {
        let Some(target) = self.place(name) else { return Ok(()) };
        let written = create(&target).and_then(|file| copy_exactly(content, size, file));
        written.map_err(|error| {
            // Half a member would only be reported a second time, as a cut file.
            let _ = fs::remove_file(&target);
            if is_out_of_space(&error) {
                Fault::Scratch(error)
            } else {
                Fault::Damaged(format!("in member {}: {error}", name.display()))
            }
        })
    }

    fn link(&mut self, name: &Path, original: &Path) {
        if let (Some(target), Some(original)) = (self.place(name), self.place(original))
            && create_parent(&target).and_then(|()| fs::hard_link(original, &target)).is_err()
            && !target.exists()
        {
            self.left_out.push(name.to_owned());
        }
    }
}

fn is_named_like_a_profile(member: &Path) -> bool {
    let name = rocprof_oracle_files::file_name(member);
    FileName::parse(&name).is_some()
        || name.ends_with(".att")
        || member.iter().any(|folder| folder.as_bytes().starts_with(b"ui_output"))
}

fn create_parent(target: &Path) -> io::Result<()> {
    target.parent().map_or(Ok(()), fs::create_dir_all)
}

fn create(target: &Path) -> io::Result<File> {
    create_parent(target)?;
    File::create(target)
}

fn copy_exactly(content: &mut dyn Read, size: u64, file: File) -> io::Result<()> {
    let mut file = io::BufWriter::with_capacity(256 << 10, file);
    // One byte more shows a member that is longer than it says, and has zip test its checksum.
    let copied = io::copy(&mut content.take(size.saturating_add(1)), &mut file)?;
    if copied != size {
        return Err(io::Error::other(format!("read {copied} bytes, but its header says {size}")));
    }
    file.flush()
}

fn is_out_of_space(error: &io::Error) -> bool {
    use ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    matches!(error.kind(), StorageFull | QuotaExceeded | FileTooLarge)
}

/// Bounds what the tar reader takes in, since it holds a whole extended header in memory.
#[derive(Default)]
struct Meter {
    read: Cell<u64>,
    limit: Cell<u64>,
    ended: Cell<bool>,
}

impl Meter {
    fn allow(&self, member_bytes: u64) {
        self.limit.set((self.read.get() + MAX_HEADER_BYTES).saturating_add(member_bytes));
    }
}

struct Metered<'a, R>(R, &'a Meter);

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(input, meter) = self;
        if meter.read.get() > meter.limit.get() {
            return Err(io::Error::other(format!("over {MAX_HEADER_BYTES} bytes of headers")));
        }
        let length = input.read(buffer)?;
        meter.read.set(meter.read.get() + length as u64);
        meter.ended.set(length == 0 && !buffer.is_empty());
        Ok(length)
    }
}
