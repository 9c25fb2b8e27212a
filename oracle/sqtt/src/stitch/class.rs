//! What kind of record an instruction leaves, judged by its text.

use std::sync::OnceLock;

use rocprof_oracle_records::Category;

use crate::profile::{Switch, Switches};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    /// Leaves a record of this category.
    Plain(Category),
    /// Leaves no record.
    Silent,
    /// Not known, and taken to leave no record.
    Unknown,
    Branch,
    /// gfx9's `s_barrier`, which can leave two records.
    TwoPartBarrier,
    /// gfx9's `v_mfma_scale_*`, whose first half has no packet.
    ScaledMatrix,
    /// gfx12's `v_mov_b64`, which takes a cycle more than its packet says.
    WideMove,
    /// An `s_barrier_wait` that was found to leave no record.
    HiddenWait,
}

const fn plain(category: Category) -> Class {
    Class::Plain(category)
}

/// Starts of mnemonics. Any other `s_` is scalar arithmetic too, but see [`by_loose_prefix`].
#[rustfmt::skip]
const PREFIXES: &[(Class, &str)] = &[
    (Class::Silent, "s_delay s_wait_alu s_wait_dep"),
    (plain(Category::IMMED),
        "s_barrie s_clause s_decperflvl s_endpgm s_icache_inv s_incperflvl s_inst_prefetch s_nop \
         s_sendmsg s_set_inst s_sethalt s_setkill s_setprio s_setvskip s_sleep s_trap s_ttrace \
         s_version s_wait_bvhcnt s_wait_dscnt s_wait_event s_wait_expcnt s_wait_idle s_wait_kmcnt \
         s_wait_loadcnt s_wait_samplecnt s_wait_storecnt s_waitcnt s_wakeup"),
    (plain(Category::SMEM),
        "s_atc s_atomic s_buffer s_dcache s_load s_memrealtime s_prefetch s_scratch s_store"),
    (plain(Category::SALU),
        "s_abs s_add s_and s_ash s_bcnt s_bf s_bit s_brev s_call s_cls s_cmov s_cmp s_cselect s_ctz \
         s_cvt s_denorm s_f s_getpc s_getreg s_lsh s_max s_min s_mov s_mul s_nand s_nor s_not s_or \
         s_pack s_quadmask s_round s_setpc s_setreg s_sext s_sub s_swappc s_wqm s_xnor s_xor"),
    (plain(Category::VMEM),
        "buffer_ global_ image_a image_g image_l image_m image_s scratch_ tbuffer_"),
    (plain(Category::FLAT), "flat_"),
    (plain(Category::LDS), "ds_"),
    (plain(Category::BVH), "image_bvh"),
];

/// What 0.2 adds. These are tried first, and exactly.
const GFX1250_PREFIXES: &[(Class, &str)] = &[
    (Class::Silent, "buffer_nop s_set_vgpr"),
    (plain(Category::IMMED), "s_monitor s_wait_async s_wait_tensor s_wait_xcnt"),
    (plain(Category::SALU), "s_setprio_inc"),
    (plain(Category::VMEM), "cluster_ dds_ tensor_"),
    (plain(Category::LDS), "lds_"),
];

/// Prefixes that the first releases lack.
const LATER_PREFIXES: [&str; 3] = ["s_inst_prefetch", "s_setkill", "s_version"];

fn flatten(table: &[(Class, &'static str)]) -> impl Iterator<Item = (&'static str, Class)> {
    table.iter().flat_map(|&(class, all)| all.split_whitespace().map(move |one| (one, class)))
}

/// The prefixes that a decoder with `switches` knows, sorted.
fn prefixes(switches: Switches) -> Vec<(&'static str, Class)> {
    let is_early = switches.has(Switch::EarlyMnemonics);
    let mut prefixes: Vec<_> = flatten(PREFIXES)
        .filter(|(prefix, _)| !(is_early && LATER_PREFIXES.contains(prefix)))
        .map(|(prefix, class)| match prefix {
            "s_set_inst" if is_early => ("s_set_inst_prefetch_distance", class),
            "s_wait_dep" if is_early => (prefix, plain(Category::IMMED)),
            "s_prefetch" if switches.has(Switch::PrefetchIsSalu) => (prefix, plain(Category::SALU)),
            "global_" | "scratch_" if switches.has(Switch::GlobalMnemonicsAreFlat) => {
                (prefix, plain(Category::FLAT))
            }
            _ => (prefix, class),
        })
        .collect();
    prefixes.sort_by_key(|&(prefix, _)| prefix);
    prefixes
}

/// The class of the first prefix that the text spells out, where letters that continue no prefix
/// are passed over. That is how AMD's decoder reads, and so it knows `lds_param_load` as `ds_`.
fn by_loose_prefix(text: &str, switches: Switches) -> Option<Class> {
    const SWITCHES: [Switch; 3] =
        [Switch::EarlyMnemonics, Switch::PrefetchIsSalu, Switch::GlobalMnemonicsAreFlat];
    static SORTED: [OnceLock<Vec<(&str, Class)>>; 1 << SWITCHES.len()] =
        [const { OnceLock::new() }; _];
    let sorted = SORTED[switches.index(SWITCHES)].get_or_init(|| prefixes(switches));
    let (mut candidates, mut depth) = (&sorted[..], 0);
    for letter in text.bytes() {
        let first = candidates.partition_point(|(prefix, _)| prefix.as_bytes()[depth] < letter);
        let last = candidates.partition_point(|(prefix, _)| prefix.as_bytes()[depth] <= letter);
        if first < last {
            (candidates, depth) = (&candidates[first..last], depth + 1);
            if candidates[0].0.len() == depth {
                return Some(candidates[0].1);
            }
        }
    }
    None
}

pub(super) fn classify(text: &str, gfxip: u64, switches: Switches) -> Class {
    let is_new = switches.has(Switch::Gfx1250Mnemonics);
    let starts = |prefix: &str| text.starts_with(prefix);
    let added = flatten(if is_new { GFX1250_PREFIXES } else { &[] }).find(|(one, _)| starts(one));
    match gfxip {
        _ if text.contains("branch") => Class::Branch,
        9 if starts("v_") && text.contains("v_mfma_scale_") => Class::ScaledMatrix,
        9 if starts("s_barrier") && !switches.has(Switch::Gfx9MessagesDropped) => {
            Class::TwoPartBarrier
        }
        12 if starts("ds_bvh") && !switches.has(Switch::LdsRayTracingIsLds) => plain(Category::BVH),
        12 if starts("v_mov_b64") && is_new => Class::WideMove,

        _ if starts("v_") => plain(Category::VALU),
        _ => (added.map(|(_, class)| class))
            .or_else(|| by_loose_prefix(text, switches))
            .unwrap_or(if starts("s_") { plain(Category::SALU) } else { Class::Unknown }),
    }
}

/// The bytes from a branch to its target, from the decimal number that its last word starts with.
pub(super) fn branch_distance(text: &str) -> Option<i64> {
    let word = text.rsplit(' ').next()?.trim_start();
    let sign = usize::from(word.starts_with(['+', '-']));
    let digits = word[sign..].bytes().take_while(u8::is_ascii_digit).count();
    let words = i64::from(word[..sign + digits].parse::<i32>().ok()?);
    Some(4 + 4 * if words >= 32768 { words - 65536 } else { words })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_follow_the_mnemonic() {
        for (text, class) in [
            ("s_cbranch_execz 12", Class::Branch),
            ("s_wait_alu 0xfffe", Class::Silent),
            ("s_wait_loadcnt_dscnt 0x0", plain(Category::IMMED)),
            ("s_rfe_b64 s[0:1]", plain(Category::SALU)),
            ("lds_param_load v0, attr0.x", plain(Category::LDS)),
            ("ds_bvh_stack_rtn_b32", plain(Category::BVH)),
            (".long 0x12345678", Class::Unknown),
        ] {
            assert_eq!(classify(text, 12, Switches::of(crate::Profile::V0_1_7)), class, "{text}");
        }
    }

    #[test]
    fn a_branch_operand_is_a_signed_count_of_words() {
        let distances = ["s_branch 3", "s_branch 65535", "s_branch -2", "s_branch label"];
        assert_eq!(distances.map(branch_distance), [Some(16), Some(0), Some(-4), None]);
    }
}
