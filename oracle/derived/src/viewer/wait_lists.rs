//! The `waitcnt` lists of the wave files, which follow from the instructions that each wave ran.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::hash::BuildHasher;

use rocprof_oracle_findings::{Examples, Finding};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{Xxh3DefaultBuilder, xxh3_64};

use super::files::Files;
use super::model::waits::{Wait, WaitFinder};
use super::model::wave::{StoredWave, WaveName};
use crate::rules;

/// The architectures for which every revision of rocprofv3's analysis that was read is the same.
const SETTLED_GFXIP: std::ops::RangeInclusive<u64> = 9..=11;

pub(super) struct WaitLists<'a> {
    /// The architecture and the text of each line, if the lists can be worked out from those.
    program: Option<(u64, FxHashMap<i64, &'a str>)>,
    finder: WaitFinder,
    unexplained: Examples,
    /// By a digest of the lines that waves ran, and then by a digest of their list: the first such
    /// wave, and how many there are.
    by_path: BTreeMap<u64, BTreeMap<u64, (WaveName, u64)>>,
}

impl<'a> WaitLists<'a> {
    pub(super) fn new(files: &'a Files) -> Self {
        let (finder, unexplained, by_path) = Default::default();
        Self { program: program(files), finder, unexplained, by_path }
    }

    pub(super) fn add(&mut self, name: WaveName, file: &StoredWave) {
        let rows = file.wave.instructions.0.as_slice();
        let lines: Vec<i64> = rows.iter().map(|&[.., line]| line).collect();
        let stored = file.wave.waitcnt.as_deref().unwrap_or_default();
        let lists = self.by_path.entry(xxh3_64(bytemuck::cast_slice(&lines))).or_default();
        lists.entry(Xxh3DefaultBuilder.hash_one(stored)).or_insert((name, 0)).1 += 1;

        // A writer that makes no such lists writes `[]`, where rocprofv3 writes `null`.
        let is_left_out = file.wave.waitcnt.as_ref().is_some_and(Vec::is_empty);
        let Some((gfxip, texts)) = self.program.as_ref().filter(|_| !is_left_out) else { return };
        let found = self.finder.waits(*gfxip, lines.into_iter(), |line| texts.get(&line).copied());
        if found != stored {
            let index = found.iter().zip(stored).take_while(|(a, b)| a == b).count();
            let [stored, found] = [stored, &found].map(|list| describe(list.get(index)));
            self.unexplained.add(|| format!("{name}: entry {index} is {stored}, not {found}"));
        }
    }

    /// Waves that ran the same instructions must have the same list, whatever the analysis is.
    pub(super) fn finding(self) -> Option<Finding> {
        let mut odd = Vec::new();
        for lists in self.by_path.into_values() {
            let mut lists: Vec<_> = lists.into_values().collect();
            lists.sort_by_key(|&(first, waves)| (Reverse(waves), first));
            odd.extend(lists[1..].iter().map(|&(wave, _)| (wave, lists[0].0)));
        }
        odd.sort();
        let odd = odd.iter().map(|(wave, usual)| format!("{wave} differs from {usual}"));
        let what = "waves that ran the same instructions have other waitcnt lists";
        odd.collect::<Examples>().finding_with_first(&rules::MISMATCH, what).or_else(|| {
            let what = "a waitcnt list does not follow from the wave's instructions";
            self.unexplained.finding_with_first(&rules::UNCONFIRMED, what)
        })
    }
}

fn program(files: &Files) -> Option<(u64, FxHashMap<i64, &str>)> {
    let code =
        files.code.as_ref().filter(|code| code.is_current && files.folder.has_known_keys())?;
    let gfxip = files.folder.index.as_ref()?.gfxip?.cast_unsigned();
    let texts: FxHashMap<_, _> = (code.lines.iter())
        .filter_map(|(&pc, &line)| Some((line, code.statistics.texts.get(pc)?)))
        .collect();
    let lacks_operands =
        texts.values().any(|text| text.starts_with("s_wait") && !text.contains(' '));
    (SETTLED_GFXIP.contains(&gfxip) && !lacks_operands).then_some((gfxip, texts))
}

fn describe(wait: Option<&Wait>) -> String {
    let Some((line, waited_for)) = wait else { return "absent".into() };
    let lines: Vec<_> = waited_for.iter().map(|[line, _]| *line).collect();
    format!("line {line} waiting for {:.80}", format!("{lines:?}"))
}
