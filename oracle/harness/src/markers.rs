//! The funcmap, and the marker words that it explains.

use rocprof_oracle_derived::markers::{Funcmaps, Source, Summary};
use rocprof_oracle_sqtt::Profile;
use rocprof_oracle_traces::Engine;

use crate::{Target, joined, save, scratch, split};

pub(crate) const FUNCMAP: Target = Target { name: "funcmap", run: funcmap, inputs };

/// The text of a funcmap, and one wave's words: a block of each layout, inside a function.
fn inputs() -> Vec<Vec<u8>> {
    const LANES: u32 = 32;
    const ENTER_FUNCTION: u32 = 1 << 2 | 2;
    const BLOCK_HEADER: u32 = 2 << 2;
    const EXIT: u32 = 1;
    let input = |(kind, words): (&str, u32)| {
        let text = format!(
            "K:kernel@a.hip:1\nW:{LANES}\nF:1:_Z1fv@a.hip:2\nP:2:addr_trace_{kind}@a.hip:3\n\
             R:2:extra_payload_count={}\nU:3:phase\nM:shader_clock_bits=0;shader_clock_shift=0\n",
            words + 2
        );
        let head = [ENTER_FUNCTION, BLOCK_HEADER, u32::MAX, 0];
        let all = head.into_iter().chain((0..words).map(|word| 8 * word)).chain([EXIT]);
        joined(&[text.into_bytes(), all.flat_map(u32::to_le_bytes).collect()])
    };
    [("load", 2 * LANES), ("lds_store", LANES), ("buffer_atomic", 3 + LANES)].map(input).into()
}

/// A block has no more addresses than active lanes.
fn funcmap(input: &[u8]) -> bool {
    let (text, words) = split(input);
    let funcmaps = Funcmaps::from_text(&String::from_utf8_lossy(text));
    let words = words.as_chunks().0.iter().copied().map(u32::from_le_bytes);
    let rows: Vec<_> =
        words.enumerate().map(|(time, word)| [time, word as usize, 0, 0, 0, 0]).collect();
    let folder = scratch();
    let json = format!("{{\"records_count\":{},\"records\":{rows:?}}}", rows.len());
    save(&folder.path().join("shaderdata_0_0.json"), json.as_bytes());

    let (words, _) = Source::Folder(folder.path().into()).read(&Engine::rust(Profile::default()));
    let (mut summary, mut blocks) = (Summary::default(), 0);
    let findings = words.extract(&funcmaps, &mut |trace| {
        assert!(trace.addresses.len() <= trace.exec_mask.count_ones() as usize);
        summary.add(trace);
        blocks += 1;
        Ok(())
    });
    summary.write(&mut |_| Ok(())).expect("a summary that goes nowhere");
    findings.expect("a writable scratch folder").is_empty() && blocks > 0
}
