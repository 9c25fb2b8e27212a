//! Where a function starts and ends, in a program without symbols.

use std::ops::Range;

use rocprof_oracle_records::{Isa, IsaInstruction, Pc};

/// Kernels start on such a boundary. One whose arguments are preloaded is entered one further on.
const KERNEL_ALIGNMENT: u64 = 256;

/// The instructions from `start` on, with their addresses, for as long as there is no gap.
pub(super) fn instructions_from(
    isa: &dyn Isa,
    start: Pc,
) -> impl Iterator<Item = (u64, IsaInstruction<'_>)> {
    let at = move |address| Some((address, isa.instruction_at(Pc { address, ..start })?));
    std::iter::successors(at(start.address), move |(address, instruction)| {
        at(address.checked_add(instruction.size.max(1))?)
    })
}

/// The addresses of the function that is entered at `entry`.
///
/// It ends at an instruction that nothing falls through and no branch goes past, if padding or
/// the boundary of another kernel follows.
pub(super) fn addresses(isa: &dyn Isa, entry: Pc) -> Range<u64> {
    let (mut end, mut furthest_target, mut may_end) = (entry.address, 0, false);
    for (address, IsaInstruction { text, size }) in instructions_from(isa, entry) {
        if may_end && (address.is_multiple_of(KERNEL_ALIGNMENT) || is_padding(&text)) {
            break;
        }
        furthest_target = furthest_target.max(branch_target(address, &text).unwrap_or(0));
        may_end = is_last_of_block(&text) && furthest_target <= address;
        end = address.saturating_add(size.max(1));
    }
    preload_start(isa, entry).unwrap_or(entry.address)..end
}

/// The start of the block that serves firmware which cannot preload arguments: it loads them and
/// branches to `entry`, or just ends the wave, and is padded up to `entry`.
fn preload_start(isa: &dyn Isa, entry: Pc) -> Option<u64> {
    let start = entry.address.checked_sub(KERNEL_ALIGNMENT)?;
    let block = instructions_from(isa, Pc { address: start, ..entry });
    let block: Vec<_> = block.take_while(|(address, _)| *address < entry.address).collect();
    let (end, padding) = block.last()?;
    let (address, last) = block.iter().rfind(|(_, instruction)| !is_padding(&instruction.text))?;
    let gives_up = *address == start && starts_with_any(&last.text, &["s_trap", "s_endpgm"]);
    let jumps_in = last.text.starts_with("s_branch")
        && branch_target(*address, &last.text) == Some(entry.address);
    (entry.address - end == padding.size && (gives_up || jumps_in)).then_some(start)
}

fn branch_target(address: u64, text: &str) -> Option<u64> {
    let operand =
        text.rsplit(' ').next().filter(|_| starts_with_any(text, &["s_branch", "s_cbranch"]))?;
    let words = operand.parse::<i32>().ok()? as i16;
    address.checked_add_signed(4 + 4 * i64::from(words))
}

fn is_last_of_block(text: &str) -> bool {
    starts_with_any(text, &["s_endpgm", "s_branch", "s_setpc", "s_set_pc"])
}

fn is_padding(text: &str) -> bool {
    starts_with_any(text, &["s_nop", "s_code_end"])
}

fn starts_with_any(text: &str, mnemonics: &[&str]) -> bool {
    mnemonics.iter().any(|mnemonic| text.starts_with(mnemonic))
}

#[cfg(test)]
mod tests {
    use rocprof_oracle_records::Listing;

    use super::*;

    /// The function at `entry`, among instructions of 4 bytes that start at 256.
    fn function(texts: &[&[&str]], entry: u64) -> Range<u64> {
        let mut listing = Listing::default();
        for (address, text) in (256..).step_by(4).zip(texts.concat()) {
            listing.insert(Pc::new(1, address), 4, text);
        }
        addresses(&listing, Pc::new(1, entry))
    }

    #[test]
    fn a_function_goes_on_while_a_branch_leads_further() {
        let body = ["s_cbranch_scc0 2", "s_endpgm", "s_nop 0", "s_branch 65533"];
        assert_eq!(function(&[&body, &["s_nop 0"; 9]], 256), 256..272);
        assert_eq!(function(&[&["v_nop"; 63], &["s_endpgm", "v_nop", "s_endpgm"]], 256), 256..512);
    }

    #[test]
    fn the_block_that_loads_arguments_belongs_to_its_kernel() {
        let kernel = ["v_nop", "s_endpgm"];
        let padding = ["s_nop 0"; 62];
        assert_eq!(function(&[&["s_load_dword", "s_branch 62"], &padding, &kernel], 512), 256..520);
        assert_eq!(function(&[&["s_load_dword", "s_endpgm"], &padding, &kernel], 512), 512..520);
    }
}
