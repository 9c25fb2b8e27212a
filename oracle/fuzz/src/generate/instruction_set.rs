//! Instructions, and the packet by which each architecture reports them.
//!
//! These tables go from instruction to opcode and share nothing with the decoder's, which go the
//! other way: a mistake in either shows as a wrong PC.

use std::ops::RangeInclusive;

use rocprof_oracle_sqtt::Architecture::{self, Gfx9, Gfx10, Gfx11, Gfx12, Gfx1250};

/// How the hardware reports that an instruction ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Report {
    Nothing,
    /// It needed no execution unit: waits and messages.
    Immediate,
    /// The short packet for plain vector arithmetic.
    Valu,
    Op(u16),
}

/// An instruction after which a wave goes on to the next.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plain {
    pub(super) text: &'static str,
    pub(super) report: Report,
}

/// The opcodes of control flow.
pub(super) struct FlowOps {
    pub(super) taken: u16,
    pub(super) not_taken: u16,
    pub(super) set_pc: u16,
    pub(super) message: u16,
    pub(super) enter_trap: u16,
    pub(super) leave_trap: u16,
}

pub(super) fn flow_ops(architecture: Architecture) -> FlowOps {
    match architecture {
        Gfx9 => FlowOps {
            taken: 12,
            not_taken: 13,
            set_pc: 7,
            message: 15,
            enter_trap: 29,
            leave_trap: 7,
        },
        _ => FlowOps {
            taken: 3,
            not_taken: 4,
            set_pc: 5,
            message: 9,
            enter_trap: 6,
            leave_trap: 117,
        },
    }
}

/// The opcode that reports a second attempt at `op` after a page fault (XNACK), if there is one.
pub(super) fn replay_op(architecture: Architecture, op: u16) -> Option<u16> {
    match (architecture, op) {
        (Gfx9, 0) => Some(19),
        (Gfx9, 16) => Some(20),
        (Gfx9, 2..=4) => Some(op + 19),
        (Gfx9, 14) => Some(24),
        (Gfx1250, 1 | 2 | 33..=54) => Some(79),
        _ => None,
    }
}

/// The opcodes by which the SIMD that shares the traced one's memory path shows up.
pub(super) fn other_simd_ops(architecture: Architecture) -> &'static [RangeInclusive<u16>] {
    match architecture {
        Gfx9 | Gfx10 => &[],
        Gfx11 => &[80..=101, 119..=119],
        _ => &[80..=89, 119..=120, 188..=221],
    }
}

/// Instructions that may be reported by any of the same packets.
struct Family {
    on: &'static [Architecture],
    /// Its share of a program.
    weight: usize,
    texts: &'static [&'static str],
    reports: Reports,
}

enum Reports {
    Always(Report),
    Ops(&'static [RangeInclusive<u16>]),
}

const fn ops(
    on: &'static [Architecture],
    weight: usize,
    ops: &'static [RangeInclusive<u16>],
    texts: &'static [&'static str],
) -> Family {
    Family { on, weight, texts, reports: Reports::Ops(ops) }
}

const fn always(
    on: &'static [Architecture],
    weight: usize,
    report: Report,
    texts: &'static [&'static str],
) -> Family {
    Family { on, weight, texts, reports: Reports::Always(report) }
}

const ALL: &[Architecture] = &[Gfx9, Gfx10, Gfx11, Gfx12, Gfx1250];
const FROM_GFX10: &[Architecture] = &[Gfx10, Gfx11, Gfx12, Gfx1250];
const FROM_GFX11: &[Architecture] = &[Gfx11, Gfx12, Gfx1250];
const FROM_GFX12: &[Architecture] = &[Gfx12, Gfx1250];

const SCALAR: &[&str] = &[
    "s_mov_b32 s0, 0",
    "s_add_i32 s2, s2, 1",
    "s_cmp_lt_i32 s2, s3",
    "s_and_b64 s[4:5], s[4:5], exec",
    "s_getpc_b64 s[6:7]",
    "s_mul_i32 s8, s2, 0x1234",
];
const SCALAR_MEMORY: &[&str] = &[
    "s_load_dwordx2 s[0:1], s[4:5], 0x0",
    "s_buffer_load_dword s0, s[8:11], 0x10",
    "s_store_dword s0, s[4:5], 0x0",
    "s_atomic_add s0, s[4:5], 0x0",
    "s_atc_probe 7, s[4:5], 0x0",
    "s_scratch_load_dword s0, s[4:5], 0x0",
    "s_dcache_inv",
    "s_memrealtime s[0:1]",
];
const VECTOR: &[&str] = &[
    "v_mov_b32_e32 v0, 0",
    "v_add_f32_e32 v1, v0, v2",
    "v_fma_f32 v3, v0, v1, v2",
    "v_cmp_gt_u32_e32 vcc, s2, v0",
];
const SLOW_VECTOR: &[&str] = &[
    "v_rcp_f32_e32 v0, v1",
    "v_fma_f64 v[0:1], v[2:3], v[4:5], v[0:1]",
    "v_mul_lo_u32 v0, v1, v2",
];
const LOCAL: &[&str] = &["ds_read_b32 v0, v1", "ds_write_b64 v0, v[2:3]", "ds_load_b32 v0, v1"];
const FLAT: &[&str] = &["flat_load_dword v0, v[2:3]", "flat_store_dword v[2:3], v0"];
const GLOBAL: &[&str] = &[
    "global_load_dword v0, v1, s[0:1]",
    "global_store_dword v1, v0, s[0:1]",
    "global_atomic_add v1, v0, s[0:1]",
    "scratch_load_dword v0, off, s2",
    "scratch_store_dword off, v0, s2",
];
const BUFFER: &[&str] = &[
    "buffer_load_dword v0, v1, s[0:3], 0 offen",
    "buffer_store_dword v0, v1, s[0:3], 0 offen",
    "tbuffer_load_format_x v0, off, s[0:3], 0",
];
const IMAGE: &[&str] = &[
    "image_load v[0:3], v4, s[0:7] dmask:0xf",
    "image_sample v[0:3], v4, s[0:7], s[8:11] dmask:0xf",
    "image_atomic_add v0, v4, s[0:7] dmask:0x1",
    "image_msaa_load v[0:3], v4, s[0:7] dmask:0x1",
    "image_gather4 v[0:3], v4, s[0:7], s[8:11] dmask:0x1",
];
const HINTS: &[&str] = &[
    "s_nop 0",
    "s_sleep 1",
    "s_setprio 1",
    "s_sendmsg sendmsg(MSG_INTERRUPT)",
    "s_icache_inv",
    "s_sethalt 0",
    "s_setkill 0",
];
const WAITS: &[&str] = &[
    "s_wait_loadcnt 0x0",
    "s_wait_kmcnt 0x0",
    "s_wait_dscnt 0x0",
    "s_wait_storecnt 0x0",
    "s_wait_samplecnt 0x0",
    "s_wait_bvhcnt 0x0",
    "s_wait_expcnt 0x0",
    "s_wait_idle",
    "s_wait_event 0",
];

#[rustfmt::skip]
const FAMILIES: &[Family] = &[
    ops(&[Gfx9], 40, &[1..=1, 17..=17], SCALAR),
    ops(&[Gfx9], 16, &[0..=0, 16..=16], SCALAR_MEMORY),
    ops(&[Gfx9], 48, &[5..=5, 18..=18], VECTOR),
    ops(&[Gfx9], 8, &[28..=28], &["v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3]"]),
    ops(&[Gfx9], 10, &[28..=28], &["v_mfma_scale_f32_16x16x128_f8f6f4 a[0:3], v[0:7], v[8:15], a[0:3], v0, v1"]),
    ops(&[Gfx9], 14, &[6..=6], LOCAL),
    ops(&[Gfx9], 6, &[4..=4, 14..=14], FLAT),
    ops(&[Gfx9], 15, &[4..=4, 14..=14], GLOBAL),
    ops(&[Gfx9], 12, &[2..=3], BUFFER),
    ops(&[Gfx9], 2, &[15..=15], &["s_sendmsg sendmsg(MSG_INTERRUPT)"]),
    always(&[Gfx9], 1, Report::Immediate, &["s_setvskip 0, 0"]),

    ops(FROM_GFX10, 40, &[0..=0, 0..=0, 7..=7], SCALAR),
    ops(&[Gfx10, Gfx11], 2, &[112..=113], SCALAR),
    ops(FROM_GFX11, 2, &[114..=114], &["s_and_saveexec_b32 s0, vcc_lo"]),
    ops(FROM_GFX12, 6, &[135..=137, 152..=152, 155..=156], &["s_add_f32 s0, s1, s2"]),
    ops(FROM_GFX10, 16, &[1..=2], SCALAR_MEMORY),
    ops(FROM_GFX12, 2, &[150..=151], &["s_prefetch_data s[0:1], 0x0, null, 0"]),
    always(FROM_GFX10, 60, Report::Valu, VECTOR),
    ops(FROM_GFX10, 14, &[10..=15, 18..=18], SLOW_VECTOR),
    ops(&[Gfx10, Gfx11, Gfx1250], 4, &[16..=17], SLOW_VECTOR),
    ops(FROM_GFX11, 2, &[115..=116], &["v_cmpx_eq_u32_e32 0, v0"]),
    ops(&[Gfx12], 7, &[140..=143, 146..=147, 153..=153], &["v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[12:15], v[0:7]"]),
    ops(&[Gfx1250], 10, &[153..=153, 169..=169, 175..=182], &["v_wmma_f32_16x16x32_f16 v[0:7], v[8:15], v[16:23], v[0:7]"]),
    always(&[Gfx1250], 4, Report::Valu, &["v_mov_b64_e32 v[0:1], 0"]),
    ops(FROM_GFX10, 16, &[41..=46, 110..=111], LOCAL),
    ops(&[Gfx11], 1, &[118..=118], &["ds_bvh_stack_rtn_b32 v0, v1, v2, v[4:7]"]),
    ops(&[Gfx1250], 1, &[173..=173], LOCAL),
    ops(&[Gfx10], 5, &[30..=34], FLAT),
    ops(FROM_GFX11, 5, &[28..=32], FLAT),
    ops(&[Gfx1250], 2, &[26..=27], FLAT),
    ops(&[Gfx10], 18, &[35..=40], GLOBAL),
    ops(FROM_GFX11, 16, &[33..=40], GLOBAL),
    ops(FROM_GFX12, 4, &[222..=224, 255..=255], &["global_load_block v[0:31], v0, s[0:1]"]),
    ops(&[Gfx1250], 9, &[157..=163, 170..=171], &["tensor_load_to_lds s[0:3], s[4:11]", "cluster_load_b32 v0, v1, s[0:1]"]),
    ops(FROM_GFX10, 8, &[47..=54], BUFFER),
    ops(FROM_GFX10, 23, &[55..=66, 68..=78], IMAGE),
    ops(FROM_GFX10, 4, &[103..=106], &["image_bvh_intersect_ray v[0:3], v[4:14], s[0:3]"]),
    ops(FROM_GFX10, 3, &[9..=9], &["s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)"]),
    ops(FROM_GFX12, 1, &[138..=138], &["s_sendmsg_rtn_b32 s0, sendmsg(MSG_RTN_GET_REALTIME)"]),
    ops(&[Gfx1250], 1, &[174..=174], &["s_sendmsg sendmsg(MSG_INTERRUPT)"]),

    always(ALL, 10, Report::Immediate, HINTS),
    always(&[Gfx9, Gfx10, Gfx11], 24, Report::Immediate, &["s_waitcnt vmcnt(0)", "s_waitcnt lgkmcnt(0)"]),
    always(FROM_GFX12, 27, Report::Immediate, WAITS),
    always(FROM_GFX10, 4, Report::Immediate, &["s_clause 0x1", "s_version 0x4"]),
    always(&[Gfx10], 2, Report::Immediate, &["s_inst_prefetch 0x1", "s_waitcnt_vscnt null, 0x0"]),
    always(&[Gfx11], 1, Report::Immediate, &["s_set_inst_prefetch_distance 0x1"]),
    always(&[Gfx1250], 3, Report::Immediate, &["s_wait_xcnt 0x0", "s_wait_tensorcnt 0x0", "s_wait_asynccnt 0x0"]),
    always(FROM_GFX11, 14, Report::Nothing, &["s_delay_alu instid0(VALU_DEP_1)"]),
    always(FROM_GFX12, 4, Report::Nothing, &["s_wait_alu 0xfffe"]),
    always(&[Gfx1250], 2, Report::Nothing, &["s_set_vgpr_msb 0"]),
];

/// Text on which stitchers differ or have a special case, and text that is no instruction at all.
/// No truth is claimed for a program that holds it.
const AWKWARD_TEXTS: &[&str] = &[
    "s_barrier",
    "s_barrier_signal -1",
    "s_barrier_signal_isfirst -1",
    "s_barrier_wait 0xffff",
    "s_barrier_leave",
    "s_endpgm",
    "s_code_end",
    "s_trap 2",
    "s_rfe_b64 s[0:1]",
    "s_setpc_b64 s[30:31]",
    "s_swappc_b64 s[30:31], s[4:5]",
    "s_call_b64 s[30:31], 2",
    "s_ttracedata",
    "s_ttracedata_imm 0x1",
    "s_wakeup",
    "s_incperflevel 1",
    "s_decperflevel 1",
    "s_memtime s[0:1]",
    "s_waitcnt_depctr 0xfff",
    "s_wait_depctr 0xfff",
    "s_setprio_inc_wg 1",
    "s_monitor_sleep 1",
    "s_prefetch_inst_pc_rel 0x0, null, 0",
    "s_gl1_inv",
    "s_denorm_mode 15",
    "s_cbranch_scc1 1",
    "s_cbranch_execz 0",
    "s_cbranch_vccnz 65534",
    "s_branch 2",
    "s_branch 65535",
    "s_branch 3000",
    "s_cbranch_g_fork s[0:1], s[2:3]",
    "v_mov_b64_e32 v[0:1], 0",
    "v_nop",
    "v_dual_mov_b32 v0, 0 :: v_dual_mov_b32 v1, 0",
    "ds_bvh_stack_push4_pop1_rtn_b32 v0, v1, v2, v[4:7]",
    "ds_param_load v0, attr0.x",
    "lds_direct_load v0",
    "lds_param_load v0, attr0.x",
    "buffer_wbl2 sc1",
    "buffer_gl0_inv",
    "buffer_nop",
    "global_inv scope:SCOPE_SE",
    "global_load_lds_dword v0, s[0:1]",
    "flat_prefetch_b8 v[0:1]",
    "image_store v[0:3], v4, s[0:7] dmask:0xf",
    "image_get_resinfo v[0:3], v4, s[0:7] dmask:0xf",
    "image_bvh64_intersect_ray v[0:3], v[4:15], s[0:3]",
    "exp mrt0 v0, v0, v0, v0 done",
    "export mrt0 v0, v0, v0, v0 done",
    ".long 0xbfff0000",
];

/// The plain instructions of an architecture, each repeated by its weight.
pub(super) fn plain_instructions(architecture: Architecture) -> Vec<Plain> {
    let mut pool = Vec::new();
    for family in FAMILIES.iter().filter(|family| family.on.contains(&architecture)) {
        let reports: Vec<_> = match family.reports {
            Reports::Always(report) => vec![report],
            Reports::Ops(ranges) => ranges.iter().cloned().flatten().map(Report::Op).collect(),
        };
        let pairs = family.texts.iter().cycle().zip(reports.iter().cycle());
        let entries = family.weight.max(family.texts.len()).max(reports.len());
        pool.extend(pairs.take(entries).map(|(&text, &report)| Plain { text, report }));
    }
    pool
}

/// The text of every instruction of every architecture, the awkward ones included.
pub(super) fn every_text() -> Vec<&'static str> {
    let plain = FAMILIES.iter().flat_map(|family| family.texts);
    plain.chain(AWKWARD_TEXTS).copied().collect()
}
