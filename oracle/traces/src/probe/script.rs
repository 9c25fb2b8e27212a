//! Writes the packet text of a probe, in words that mean the same on every architecture.

use std::fmt::Write;

use rocprof_oracle_sqtt::Architecture::{self, Gfx9, Gfx10, Gfx11, Gfx12};
use rocprof_oracle_sqtt::text::{self, Assembled};

/// Where every wave starts.
pub(super) const ENTRY: u64 = 0x1000;

pub(super) struct Script {
    architecture: Architecture,
    /// More fields of the header.
    header: &'static str,
    /// The instructions at [`ENTRY`], which are also those of code object 1.
    code: &'static [&'static str],
    packets: String,
    is_padded: bool,
}

impl Script {
    pub(super) fn new(architecture: Architecture) -> Self {
        let code = &["v_nop", "s_endpgm"];
        Self { architecture, header: "", code, packets: String::new(), is_padded: true }
    }

    pub(super) fn header(self, header: &'static str) -> Self {
        Self { header, ..self }
    }

    pub(super) fn code(self, code: &'static [&'static str]) -> Self {
        Self { code, ..self }
    }

    /// Ends the trace at its last packet, where decoders differ.
    pub(super) fn unpadded(self) -> Self {
        Self { is_padded: false, ..self }
    }

    /// Adds lines of packet text, which `;` separates.
    pub(super) fn then(mut self, packets: &str) -> Self {
        self.packets.extend([&packets.replace(';', "\n"), "\n"]);
        self
    }

    /// Adds the first on gfx9, and the second from gfx10 on.
    pub(super) fn either(self, gfx9: &str, later: &str) -> Self {
        let packets = if self.architecture == Gfx9 { gfx9 } else { later };
        self.then(packets)
    }

    /// Writes a compute register of pipe 0.
    pub(super) fn register(self, address: u64, value: u64) -> Self {
        let fields = format!("address={address} value={value}");
        self.either(&format!("reg_cs me=1 {fields}"), &format!("reg compute=1 {fields}"))
    }

    pub(super) fn entry(self, address: u64) -> Self {
        self.register(0xc, address >> 8)
    }

    /// Starts the traced wave.
    pub(super) fn start(self) -> Self {
        self.entry(ENTRY).either("misc delta=6; wave_start", "wave_start delta=3")
    }

    /// Starts a wave on a unit that is not traced, which gives only occupancy.
    pub(super) fn start_elsewhere(self, address: u64, slot: u8) -> Self {
        self.entry(address).then(&format!("wave_start delta=1 cu=1 slot={slot}"))
    }

    /// The traced wave runs an instruction.
    pub(super) fn op(self, gfx9: u16, later: u16) -> Self {
        self.either(
            &format!("issue delta=1 slots=2; inst delta=1 op={gfx9}"),
            &format!("inst delta=3 op={later}"),
        )
    }

    pub(super) fn rdna_op(self, op: u16) -> Self {
        self.op(0, op)
    }

    pub(super) fn valu(self) -> Self {
        self.op(5, 18)
    }

    pub(super) fn salu(self) -> Self {
        self.op(1, 0)
    }

    pub(super) fn immediate(self) -> Self {
        self.either("issue delta=1 slots=3", "imm_one delta=3")
    }

    pub(super) fn end(self) -> Self {
        self.either("misc delta=2; wave_end delta=1", "wave_end delta=7")
    }

    /// A whole wave of one instruction.
    pub(super) fn wave(self) -> Self {
        self.start().valu().end()
    }

    pub(super) fn dispatch(self) -> Self {
        const ONE_BLOCK_OF_LDS: u64 = 1 << 15;
        let launch = self.entry(ENTRY).register(0x13, ONE_BLOCK_OF_LDS);
        launch.either("reg_cs me=1 address=0 value=1", "reg_init type=2 value=1")
    }

    /// Writes words to the marker register.
    pub(super) fn markers(self, words: &[u64]) -> Self {
        words.iter().fold(self, |script, word| {
            let fields = format!("address=0xc342 value={word}");
            script.either(&format!("reg me=1 valid=1 {fields}"), &format!("reg {fields}"))
        })
    }

    pub(super) fn markers_on(self) -> Self {
        self.markers(&[0x434f_5200])
    }

    /// The marker of a code object that was loaded before the trace began.
    pub(super) fn load(self, id: u64, address: u64, size: u64) -> Self {
        let (low, high) = (size & 0xffff_ffff, size >> 32);
        self.markers(&[0x104, low, 0x404, high, 0x204, address, 0x304, 0, 4, id << 2 | 2])
    }

    pub(super) fn unload(self, id: u64) -> Self {
        self.markers(&[4, id << 2 | 1])
    }

    /// Clears the mark of validity in the gfx9 register writes so far.
    pub(super) fn invalid(self) -> Self {
        Self { packets: self.packets.replace("valid=1", "valid=0"), ..self }
    }

    /// Writes words to gfx9's clock register.
    pub(super) fn clock(self, words: &[u64]) -> Self {
        let write = |word| format!("reg valid=1 address=0xc343 value={word}");
        words.iter().fold(self, |script, word| script.then(&write(word)))
    }

    pub(super) fn assemble(self) -> Assembled {
        let Self { architecture, header, code, packets, is_padded } = self;
        let mut text = format!("sqtt 1 {architecture}\n");
        for (offset, instruction) in (0..).step_by(4).zip(code) {
            _ = writeln!(text, "code 0 {} 4 {instruction}", ENTRY + offset);
            _ = writeln!(text, "code 1 {offset} 4 {instruction}");
        }
        let version = match architecture {
            _ if header.contains("version") => "",
            Gfx10 => "version=2",
            Gfx11 => "version=3",
            Gfx12 => "version=4",
            _ => "version=5",
        };
        let padding = match architecture {
            _ if !is_padded => "",
            Gfx9 => "misc repeat=8",
            _ => "nop repeat=64",
        };
        _ = writeln!(text, "header {version} {header}\n{packets}{padding}");
        text::assemble(&text).expect("a valid probe")
    }
}
