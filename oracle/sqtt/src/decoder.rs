//! The whole decoder: waves, stitched and delivered.

use std::io::Read;

use rocprof_oracle_records::{Batch, Info, Isa, Sink, Status};

use crate::packet::window::Window;
use crate::profile::{Switch, Switches};
use crate::stitch::Stitcher;
use crate::waves::{self, Batching, Receiver, UnstitchedWave};
use crate::{Behaviours, Cause, DecodeError, Profile};

/// Decodes traces as a release of AMD's library does.
///
/// A decoder stands for one `parse_data` call. What it learnt about the program carries over from
/// one trace to the next, and the architecture, the clock frequency and the remarks on waves are
/// delivered only once. Use a new one for each trace that should stand alone.
///
/// ```
/// use rocprof_oracle_records::Summary;
/// use rocprof_oracle_sqtt::{Decoder, Profile, text};
///
/// let trace = text::assemble(
///     "sqtt 1 gfx12
///      code 0 256 4 v_nop
///      code 0 260 4 s_endpgm
///      header version=4
///      reg compute=1 address=0xc value=1
///      wave_start slot=0
///      valu delta=2 slot=0
///      wave_end delta=5 slot=0",
/// )?;
/// let mut summary = Summary::default();
/// Decoder::new(Profile::default(), &trace.listing).decode(&trace.bytes, &mut summary)?;
/// assert_eq!((summary.waves, summary.stitched), (1, 2));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Decoder<'a> {
    behaviours: Behaviours,
    batching: Batching,
    stitcher: Stitcher<'a>,
    delivered: Delivered,
    cut_packet: Option<u64>,
    met_unknown_packet: bool,
}

/// Which of the records that come only once were delivered.
#[derive(Default)]
struct Delivered {
    gfxip: bool,
    frequency: bool,
    wave_incomplete: bool,
    stitch_incomplete: bool,
}

fn first_time(delivered: &mut bool) -> bool {
    !std::mem::replace(delivered, true)
}

impl<'a> Decoder<'a> {
    /// A decoder that stitches to `isa`.
    pub fn new(profile: Profile, isa: &'a dyn Isa) -> Self {
        Self::with_behaviours(profile.into(), isa)
    }

    /// A decoder that gives the results of any build, not only of a release.
    pub fn with_behaviours(behaviours: Behaviours, isa: &'a dyn Isa) -> Self {
        let stitcher = Stitcher::new(behaviours.release(), isa);
        Self {
            behaviours,
            batching: Batching::Bounded,
            stitcher,
            delivered: Delivered::default(),
            cut_packet: None,
            met_unknown_packet: false,
        }
    }

    /// Delivers records in the batches of AMD's library; see [`Batching::Native`].
    #[must_use]
    pub fn in_native_batches(self) -> Self {
        Self { batching: Batching::Native, ..self }
    }

    /// Decodes a whole trace, header included. The last batch is always a status.
    pub fn decode(&mut self, trace: &[u8], sink: &mut dyn Sink) -> Result<(), DecodeError> {
        self.decode_reader(trace, sink)
    }

    /// The same for a trace that is read as it is decoded. `trace` need not be buffered.
    pub fn decode_reader(
        &mut self,
        trace: impl Read,
        sink: &mut dyn Sink,
    ) -> Result<(), DecodeError> {
        (self.cut_packet, self.met_unknown_packet) = (None, false);
        let result = self.decode_window(Window::new(trace), sink);
        let result = result.map(|cut_packet| self.cut_packet = cut_packet);
        sink.accept(Batch::Status(match &result {
            Ok(()) => Status::SUCCESS,
            Err(DecodeError { cause: Cause::Io(_), .. }) => Status::ERROR,
            Err(DecodeError { cause: Cause::Limit { .. }, .. }) => Status::OUT_OF_RESOURCES,
            Err(_) => Status::INVALID_SHADER_DATA,
        }));
        result
    }

    fn decode_window(
        &mut self,
        mut window: Window<'_>,
        sink: &mut dyn Sink,
    ) -> Result<Option<u64>, DecodeError> {
        let Some(architecture) = waves::open(&mut window, &self.behaviours)? else {
            return Ok(None);
        };
        let (switches, batching) = (self.behaviours.on(architecture), self.batching);
        self.stitcher.set_switches(switches);
        let mut delivery = Delivery { decoder: self, switches, sink };
        waves::decode_opened(window, architecture, switches, batching, &mut delivery)
    }

    /// The offset of the last trace's last packet, if the trace ended in the middle of it.
    pub fn cut_packet(&self) -> Option<u64> {
        self.cut_packet
    }

    /// Whether the last trace held a packet that the profile does not know.
    pub fn met_unknown_packet(&self) -> bool {
        self.met_unknown_packet
    }
}

struct Delivery<'d, 'a> {
    decoder: &'d mut Decoder<'a>,
    switches: Switches,
    sink: &'d mut dyn Sink,
}

impl Receiver for Delivery<'_, '_> {
    fn records(&mut self, batch: Batch<'_>) {
        let is_new = match batch {
            Batch::GfxIp(_) => first_time(&mut self.decoder.delivered.gfxip),
            Batch::RealtimeFrequency(_) => first_time(&mut self.decoder.delivered.frequency),
            _ => true,
        };
        if is_new {
            self.sink.accept(batch);
        }
    }

    fn unknown_packet(&mut self) {
        self.decoder.met_unknown_packet = true;
    }

    fn wave(&mut self, unstitched: &mut UnstitchedWave) -> Result<(), Cause> {
        let (Decoder { stitcher, delivered, .. }, switches) = (&mut *self.decoder, self.switches);
        let is_whole = stitcher.stitch(unstitched)?;
        let has_code_object = unstitched.anchors.first().is_some_and(|at| at.pc.code_object != 0);
        let is_lost =
            !is_whole && (has_code_object || !switches.has(Switch::RawAddressLossUnreported));
        let is_cut_off = unstitched.is_cut_off;
        if is_lost && (!is_cut_off || switches.has(Switch::StitchRemarkComesFirst))
            || is_cut_off && switches.has(Switch::NoWaveIncomplete)
        {
            if first_time(&mut delivered.stitch_incomplete) {
                self.sink.accept(Batch::Info(Info::STITCH_INCOMPLETE));
            }
        } else if is_cut_off && first_time(&mut delivered.wave_incomplete) {
            self.sink.accept(Batch::Info(Info::WAVE_INCOMPLETE));
        }
        let wave = &mut unstitched.wave;
        if !unstitched.has_ended {
            let ends = wave.instructions.iter().map(|record| record.end().wrapping_add(4));
            wave.end_time = ends.fold(wave.end_time, i64::max);
        }
        self.sink.accept(Batch::Wave(wave));
        Ok(())
    }
}
