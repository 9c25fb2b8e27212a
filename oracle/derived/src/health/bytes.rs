//! What the bytes of a trace say that its records do not.

use std::fs::File;
use std::io::{self, BufRead, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;

use rocprof_oracle_files::open;
use rocprof_oracle_sqtt::packet::{Field, Kind, Packet, Reader};
use rocprof_oracle_sqtt::{Architecture, Profile};

/// A run of zeros this long is fill. Real traces end in up to 31 bytes of padding.
const FILL_BYTES: usize = 512;
const SAMPLES: u64 = 64;
/// The profiler writes its markers before it lets a kernel start, so they are this near the start.
const PROLOGUE_BYTES: u64 = 256 << 10;
const USERDATA_2: u64 = 0xc342;
/// `\0ROC`.
const ENABLE_MARKERS: u64 = 0x434f_5200;
/// The header of a code object marker's last word.
const MARKER_TAIL: u64 = 4;

/// The fields keep their defaults if the file cannot be read, which another rule reports.
#[derive(Clone, Debug, Default)]
pub(super) struct ByteFacts {
    pub(super) is_readable: bool,
    pub(super) length: u64,
    pub(super) header: Option<(Architecture, Packet)>,
    pub(super) markers_enabled: bool,
    /// Code object markers that come before the word that enables them.
    pub(super) early_markers: u64,
    /// Bytes in long runs of zeros, and where the first run starts.
    pub(super) fill: Option<(u64, u64)>,
    /// The offset and the time of the first mark of lost packets.
    pub(super) first_loss: Option<(u64, i64)>,
}

impl ByteFacts {
    pub(super) fn read(path: &Path, profile: Profile, has_loss: bool) -> Self {
        let mut facts = Self::default();
        facts.is_readable =
            facts.read_prologue(path, profile).is_ok() && facts.measure(path).is_ok();
        facts.first_loss = has_loss.then(|| first_loss(path, profile)).flatten();
        facts
    }

    fn read_prologue(&mut self, path: &Path, profile: Profile) -> io::Result<()> {
        let Ok(reader) = Reader::new(open(path)?.take(PROLOGUE_BYTES), profile) else {
            return Ok(());
        };
        let architecture = reader.architecture();
        let mut packets = reader.flatten().map(|located| located.packet).peekable();
        let header = packets.peek().filter(|packet| packet.kind() == Kind::Header);
        self.header = header.map(|&packet| (architecture, packet));
        let is_userdata =
            |p: &Packet| p.kind() == Kind::Reg && p.get(Field::Address) == Some(USERDATA_2);
        let mut previous = None;
        for word in packets.filter(is_userdata).filter_map(|packet| packet.get(Field::Value)) {
            if word == ENABLE_MARKERS {
                self.markers_enabled = true;
                break;
            }
            // A tail follows the payload of another header of the same opcode.
            let follows_header = previous.is_some_and(|[a, _]: [u64; 2]| a & !0x700 == MARKER_TAIL);
            self.early_markers += u64::from(word == MARKER_TAIL && follows_header);
            previous = Some([previous.map_or(0, |[_, b]| b), word]);
        }
        Ok(())
    }

    /// Finds the length and the fill. The whole file is read only if a sample is all zeros, or if
    /// it is compressed.
    fn measure(&mut self, path: &Path) -> io::Result<()> {
        let (file, mut unpacked) = (File::open(path)?, open(path)?);
        self.length = file.metadata()?.len();
        let mut sample = [0; FILL_BYTES];
        let is_plain =
            file.read_exact_at(&mut sample, 0).is_ok() && unpacked.fill_buf()?.starts_with(&sample);
        let last = self.length.saturating_sub(FILL_BYTES as u64);
        let is_zero = |index: u64| {
            let offset = last - last / SAMPLES * index;
            file.read_exact_at(&mut sample, offset).is_err() || sample == [0; FILL_BYTES]
        };
        if !is_plain || (0..=SAMPLES).any(is_zero) { self.scan(&mut unpacked) } else { Ok(()) }
    }

    fn scan(&mut self, input: &mut dyn BufRead) -> io::Result<()> {
        let mut zeros = 0;
        self.length = 0;
        loop {
            let bytes = input.fill_buf()?;
            let count = bytes.len();
            for &byte in bytes {
                if byte != 0 {
                    self.end_run(zeros);
                }
                zeros = if byte == 0 { zeros + 1 } else { 0 };
                self.length += 1;
            }
            if count == 0 {
                self.end_run(zeros);
                return Ok(());
            }
            input.consume(count);
        }
    }

    fn end_run(&mut self, zeros: u64) {
        if zeros >= FILL_BYTES as u64 {
            self.fill.get_or_insert((0, self.length - zeros)).0 += zeros;
        }
    }
}

fn first_loss(path: &Path, profile: Profile) -> Option<(u64, i64)> {
    const GFX9_LOSS: u64 = 2;
    let marks_loss = |packet: &Packet| match packet.get(Field::Lost) {
        Some(lost) => lost == 1 && packet.get(Field::Realtime) != Some(1),
        None => packet.kind() == Kind::Misc && packet.get(Field::Type) == Some(GFX9_LOSS),
    };
    let mut packets = Reader::new(open(path).ok()?, profile).ok()?.flatten();
    packets.find(|at| marks_loss(&at.packet)).map(|at| (at.bit_offset / 8, at.time))
}
