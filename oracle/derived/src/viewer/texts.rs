//! What `code.json` and the statistics say beside their totals: instructions, labels and columns.

use std::collections::BTreeSet;

use rocprof_oracle_files::{file_name, spreadsheet_text};
use rocprof_oracle_findings::{Examples, Finding};
use rocprof_oracle_records::Isa;
use rocprof_oracle_traces::code_table::TOTALS;
use rocprof_oracle_traces::{IsaSource, Program};

use super::difference::place;
use super::files::Files;
use super::model::statistics_name;
use super::statistics::Statistics;
use crate::rules;

/// Compares both files with `program`, and then with each other.
pub(super) fn check(files: &Files, program: Option<&Program>) -> Vec<Finding> {
    let csv_names: Vec<_> = files.statistics_paths.iter().map(|path| file_name(path)).collect();
    let csv = csv_names.join(" + ");
    let mut texts = Examples::default();
    for ((table, file), program) in files.totals().zip(program.into_iter().cycle()) {
        against_program(&place(table, &csv), file, program, &mut texts);
    }
    let mut findings = Vec::new();
    if let Some(statistics) = &files.statistics {
        // Any other CSV may be a control file from another tool.
        let is_own = csv.starts_with(&statistics_name(&file_name(&files.folder.path)));
        let code = files.code.as_ref().filter(|_| is_own);
        let is_current = code.is_some_and(|code| code.is_current);
        if let Some(code) = code.filter(|_| texts.count == 0) {
            between(&code.statistics, statistics, &csv, is_current, &mut texts);
        }
        let has_all_totals = |code: &Statistics| code.rows > 0 && code.counters == TOTALS.len();
        let is_lost = is_current || code.is_some_and(|code| has_all_totals(&code.statistics));
        findings.extend(TOTALS.get(statistics.counters).map(|column| match is_lost {
            true => rules::STATISTICS.finding(format!("{csv} lacks {column}, which code.json has")),
            false => rules::NOT_COMPARED.finding(format!("{csv} has no column for {column}")),
        }));
    }
    findings.extend(texts.finding_with_first(&rules::INSTRUCTION_TEXT, "instructions differ"));
    findings
}

fn against_program(name: &str, file: &Statistics, program: &Program, differences: &mut Examples) {
    let source = program.source();
    if !matches!(source, IsaSource::Listing | IsaSource::CodeObjects) {
        return;
    }
    for (pc, _, text) in file.texts.listing().iter() {
        let Some(known) = program.instruction_at(pc).map(|known| known.text) else { continue };
        if is_another_instruction(text, &known, source == IsaSource::Listing) {
            differences
                .add(|| format!("{name} has `{text:.80}` at {pc}, and the ISA `{known:.80}`"));
        }
    }
}

/// Whether two texts differ by more than the spellings of two disassemblers can. Releases of LLVM
/// rename mnemonics within their family, so those count only against a listing that the user gave.
fn is_another_instruction(one: &str, other: &str, compares_mnemonics: bool) -> bool {
    fn mnemonic(text: &str) -> &str {
        let word = text.split_whitespace().next().unwrap_or_default();
        word.trim_end_matches("_e32").trim_end_matches("_e64")
    }
    fn family(text: &str) -> Option<&str> {
        Some(mnemonic(text).split_once('_')?.0)
    }
    // A word that one disassembler did not know has no family.
    let (Some(one_family), Some(other_family)) = (family(one), family(other)) else { return false };
    if mnemonic(one) != mnemonic(other) {
        return compares_mnemonics || one_family != other_family;
    }
    let operands = |text: &str| Vec::from_iter(text.bytes().skip_while(|byte| *byte != b' '));
    let (one, other) = (operands(one), operands(other));
    let is_same_shape = |(a, b): (&u8, &u8)| a == b || a.is_ascii_digit() && b.is_ascii_digit();
    one != other && one.len() == other.len() && one.iter().zip(&other).all(is_same_shape)
}

/// One writer made both files from the same strings. With `has_same_rows`, from the same rows too.
fn between(
    code: &Statistics,
    statistics: &Statistics,
    csv: &str,
    has_same_rows: bool,
    differences: &mut Examples,
) {
    let listings = [code, statistics].map(|file| file.texts.listing());
    let places: BTreeSet<_> = listings.iter().flat_map(|it| it.iter().map(|row| row.0)).collect();
    let quoted = |text: Option<&str>| text.map_or("nothing".into(), |text| format!("`{text:.80}`"));
    for pc in places {
        let texts = [code, statistics].map(|file| file.texts.get(pc));
        // A CSV may guard its text against spreadsheets.
        let is_same = texts[0] == texts[1] || texts[0].map(spreadsheet_text).as_deref() == texts[1];
        if !is_same && (has_same_rows || !texts.contains(&None)) {
            let [in_code, in_csv] = texts.map(quoted);
            differences.add(|| format!("code.json has {in_code} at {pc}, and {csv} {in_csv}"));
        }
    }
    if !has_same_rows {
        return;
    }
    let labels = [code, statistics].map(|file| BTreeSet::from_iter(&file.labels));
    for entry @ (label, pc) in labels[0].symmetric_difference(&labels[1]) {
        let owner = if labels[0].contains(entry) { "code.json" } else { csv };
        differences.add(|| format!("only {owner} has the label `{label:.80}` at {pc}"));
    }
    if differences.count == 0 && code.rows != statistics.rows {
        let (in_code, in_csv) = (code.rows, statistics.rows);
        differences.add(|| format!("code.json has {in_code} rows, and {csv} {in_csv}"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_instruction_are_told_from_another_instruction() {
        for (one, other, against_listing, against_disassembly) in [
            ("v_add_u32_e32 v0, v1, v2", "v_add_u32", false, false),
            ("s_branch label_0040", "s_branch 12", false, false),
            (".long 0xbf800000", "s_nop 0", false, false),
            ("v_dot2c_f32_f16 v0", "v_dot2acc_f32_f16 v0", true, false),
            ("s_waitcnt vmcnt(0)", "s_waitcnt vmcnt(1)", true, true),
            ("s_nop 0", "v_nop", true, true),
        ] {
            assert_eq!(is_another_instruction(one, other, true), against_listing, "{one}");
            assert_eq!(is_another_instruction(one, other, false), against_disassembly, "{one}");
        }
    }
}
