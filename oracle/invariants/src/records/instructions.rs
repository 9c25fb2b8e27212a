//! What a stochastic PC sample says of its wave, against the instruction that the wave is at.
//!
//! Upstream's tests show what gfx9 and gfx12 do. On any other GPU only the type is judged.

use rocprof_oracle_formats::{Arbiter, PcSample};

use super::Record;
use crate::agents::Family::{self, Gfx9, Gfx12};
use crate::rules::SAMPLE_STATE;
use crate::violations::Defect;

const TYPE_PREFIX: &str = "ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_";
const REASON_PREFIX: &str = "ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_";

const INTERNAL: &str = "INTERNAL_INSTRUCTION";
const LOST_ARBITRATION: &str = "ARBITER_NOT_WIN";
const PIPE_STALLED: &str = "ARBITER_WIN_EX_STALL";
/// The stall reasons of any instruction that is ever issued.
const ISSUE_STALLS: [&str; 3] = ["ALU_DEPENDENCY", LOST_ARBITRATION, PIPE_STALLED];

/// The instructions that share a way through the hardware. Lists are of words.
struct Class {
    /// How their mnemonics begin.
    prefixes: &'static str,
    /// The types that they are issued with; none if they are never issued.
    types: &'static str,
    /// The pipe that takes them on gfx9 and on gfx12; empty where that varies or is not known.
    pipes: [&'static str; 2],
    /// The stall reasons that only some classes have.
    own_stalls: &'static [&'static str],
}

const fn issued(prefixes: &'static str, types: &'static str, pipes: [&'static str; 2]) -> Class {
    Class { prefixes, types, pipes, own_stalls: &[] }
}

const fn never_issued(prefixes: &'static str, own_stalls: &'static [&'static str]) -> Class {
    Class { prefixes, types: "", pipes: [""; 2], own_stalls }
}

const SCALAR_PREFIXES: &str = "s_add s_sub s_mul s_mov s_cmov s_and s_or s_xor s_not s_lsh s_ashr \
    s_cmp s_cselect s_min s_max s_abs s_bf s_load s_buffer_load";

/// The first that fits is meant.
const CLASSES: [Class; 17] = [
    never_issued("s_waitcnt s_wait_", &["WAITCNT"]),
    never_issued("s_nop s_delay_alu", &[INTERNAL]),
    never_issued("s_barrier_wait", &["BARRIER_WAIT", INTERNAL]),
    Class { own_stalls: &["BARRIER_WAIT"], ..issued("s_barrier", "BARRIER", ["misc", "brmsg"]) },
    Class { own_stalls: &["SLEEP_WAIT", INTERNAL], ..issued("s_sleep", "JUMP OTHER", [""; 2]) },
    issued("s_wakeup", "OTHER NO_INST", ["", "brmsg"]),
    issued("s_branch", "BRANCH_TAKEN", ["misc", "brmsg"]),
    issued("s_cbranch", "BRANCH_TAKEN BRANCH_NOT_TAKEN", ["misc", "brmsg"]),
    issued("s_setpc s_swappc s_set_pc s_swap_pc", "JUMP", ["", "brmsg"]),
    issued("s_sendmsg", "MESSAGE", ["", "brmsg"]),
    issued(SCALAR_PREFIXES, "SCALAR", ["scalar"; 2]),
    // Matrix instructions on doubles go through the vector pipe.
    issued("v_mfma v_smfmac v_accvgpr v_wmma v_swmmac", "MATRIX VALU", ["", "valu"]),
    issued("v_", "VALU DUAL_VALU", ["valu"; 2]),
    issued("ds_", "LDS LDS_DIRECT", ["lds"; 2]),
    issued("flat_", "FLAT", ["flat", "vmem_tex"]),
    // The type is FLAT on gfx9, and TEX on gfx12.
    issued("global_ scratch_", "FLAT TEX", ["flat", "vmem_tex"]),
    issued("buffer_ tbuffer_ image_", "TEX", ["", "vmem_tex"]),
];

/// The class of each instruction text that was met last, since samples repeat few of them.
pub(super) struct Classes([(u64, Option<&'static Class>); 256]);

impl Default for Classes {
    fn default() -> Self {
        Self([(0, None); 256])
    }
}

impl Classes {
    fn of(&mut self, sample: &PcSample) -> Option<&'static Class> {
        let text = sample.instruction.as_ref()?;
        let slot = &mut self.0[usize::from(text.digest() as u8)];
        if slot.0 != text.digest() {
            let fits = |class: &&Class| words(class.prefixes).any(|it| text.starts_with(it));
            *slot = (text.digest(), CLASSES.iter().find(fits));
        }
        slot.1
    }
}

fn words(list: &str) -> impl Iterator<Item = &str> {
    list.split_ascii_whitespace()
}

pub(super) fn check(record: &mut Record, sample: &PcSample, classes: &mut Classes) {
    let Some(is_issued) = sample.wave_issued else { return };
    let (class, family) = (classes.of(sample), record.tables.agents.family);
    let stall = sample.stall_reason.as_deref().filter(|_| !is_issued);
    let stall = stall.map(|reason| reason.trim_start_matches(REASON_PREFIX));
    if let (true, Some(name)) = (is_issued, &sample.instruction_type) {
        check_type(record, name.trim_start_matches(TYPE_PREFIX), class, family);
    }
    let Some(family) = family else { return };
    if let Some((stall, class)) = stall.zip(class) {
        check_stall(record, stall, class);
    }
    if let Some(arbiter) = sample.arbiter {
        let pipe = class.map_or("", |class| class.pipes[family as usize]);
        check_arbiter(record, arbiter, family, Wave { pipe, is_issued, stall });
    }
}

fn check_type(record: &mut Record, name: &str, class: Option<&Class>, family: Option<Family>) {
    let fits = |class: &Class| match (class.types, family) {
        ("", None) => true,
        ("FLAT TEX", Some(Gfx9)) => name == "FLAT",
        (types, _) => words(types).any(|known| known == name),
    };
    if !class.map_or(!matches!(name, "NO_INST" | "NONE"), fits) {
        let defect = Defect::new(&SAMPLE_STATE, "the issued type does not fit the instruction");
        // gfx12's program counter skids unless the profiler corrects it, and the types of rare
        // instructions are not all known.
        let is_sure = family == Some(Gfx9) && !matches!(name, "OTHER" | "EXPORT");
        let defect = if is_sure { defect.warning_if_rare() } else { defect.warning() };
        record.add(defect, format_args!("is issued as {name:?}"));
    }
}

fn check_stall(record: &mut Record, stall: &str, class: &Class) {
    let is_anothers = || CLASSES.iter().any(|other| other.own_stalls.contains(&stall));
    let needs_issue = class.types.is_empty() && ISSUE_STALLS.contains(&stall);
    if !class.own_stalls.contains(&stall) && (stall == "NONE" || needs_issue || is_anothers()) {
        let defect = Defect::new(&SAMPLE_STATE, "the stall reason does not fit the instruction");
        record.add(defect.warning(), format_args!("stalls for {stall:?}"));
    }
}

/// What the sampled wave was doing.
struct Wave<'a> {
    /// The pipe of its instruction, or nothing.
    pipe: &'a str,
    is_issued: bool,
    stall: Option<&'a str>,
}

fn check_arbiter(record: &mut Record, arbiter: Arbiter, family: Family, wave: Wave) {
    let fault = |(bit, pipe): (usize, &'static str)| {
        let [issues, stalls] = [arbiter.issued, arbiter.stalled].map(|bits| bits >> bit & 1 == 1);
        let is_own = pipe == wave.pipe;
        let must_flow = (is_own && wave.is_issued) || (pipe == "valu" && arbiter.dual_issue);
        // gfx9 sets both bits for a pipe that refuses an instruction, and gfx12 only the second.
        let fault = match (family, pipe, wave.stall.filter(|_| is_own)) {
            (Gfx9, "lds_direct" | "brmsg", _) if issues || stalls => "is used, and gfx9 has none",
            (Gfx9, "exp", _) if stalls => "stalls, which it cannot on gfx9",
            (Gfx9, ..) if stalls && !issues => "stalls with nothing issued to it",
            (Gfx12, "matrix" | "flat" | "misc", _) => return None,
            (Gfx12, ..) if stalls && issues => "both issues and stalls",
            _ if must_flow && (stalls || !issues) => "did not take what was issued",
            // Sound samples of gfx9 have the vector pipe's stall bit clear.
            (Gfx9, _, Some(PIPE_STALLED)) if !issues || !(stalls || pipe == "valu") => {
                "does not stall, though the wave waits for it"
            }
            // On gfx9 a wave also loses to a matrix instruction, or wakes the idle flat pipe.
            (Gfx9, "valu" | "flat", _) => return None,
            (_, _, Some(LOST_ARBITRATION)) if !issues && !stalls && pipe != "vmem_tex" => {
                "is idle, though the wave lost it to another"
            }
            _ => return None,
        };
        Some((pipe, fault))
    };
    if let Some((pipe, fault)) = Arbiter::PIPES.into_iter().enumerate().find_map(fault) {
        let defect = Defect::new(&SAMPLE_STATE, "the arbiter contradicts itself or the wave");
        record.add(defect.warning(), format_args!("says that the {pipe} pipe {fault}"));
    }
}
