//! Defects planted in a clean listing.

use rocprof_oracle_catalog::check_listing;
use rocprof_oracle_testkit::corpus;

use crate::{changed, listing, parse, told};

#[track_caller]
fn assert_trips(from: &str, to: &str, rule: &str, example: &str) {
    assert_eq!(told(&changed(from, to).check()), [format!("{rule}: GPU 0 (gfx942): {example}")]);
}

#[test]
fn the_clean_listing_has_no_finding() {
    assert_eq!(parse(&listing()).check(), []);
}

#[test]
#[ignore = "needs the corpus"]
fn both_real_listings_pass() {
    for name in ["listavail_724.txt", "listavail_714.txt"] {
        let checked = check_listing(&[corpus("catalogs").join(name)]);
        assert_eq!(checked.findings, []);
        let report = checked.report;
        assert_eq!([report.agents, report.counters, report.expressions], [1, 143, 40]);
        assert_eq!(report.pc_sampling, 1);
    }
}

#[test]
fn an_architecture_without_counters_fails_even_beside_one_with_them() {
    let constant = "Counter_Name: size\nDescription: Constant value size\n";
    for below in ["", "No pmc counters supported\n", "PMC:\n", constant] {
        let catalog = parse(&format!("{}GPU:1\nName:gfx1103\n{below}", listing()));
        assert_eq!(told(&catalog.check()), ["catalog/empty: GPU 1 (gfx1103)"], "{below}");
    }
    let older = parse("List available PC Sample Configurations for node_id\t2\n");
    assert_eq!(told(&older.check()), ["catalog/empty: node 2"]);
}

#[test]
fn a_listing_of_sampling_alone_passes_and_one_of_nothing_fails() {
    let listing = listing();
    assert_eq!(parse(listing.split("GPU:0").next().unwrap()).check(), []);
    let header = parse("Agent_Id,Name,Description,Block,Dimensions\r\n");
    assert_eq!(header.check()[0].rule, "catalog/empty");
}

#[test]
fn a_counter_defined_twice() {
    let twice = "Counter_Name: TCC_HIT\nBlock: TCC\n\nCounter_Name        :\tTCC_MISS";
    assert_trips("Counter_Name        :\tTCC_MISS", twice, "catalog/duplicate", "TCC_HIT");
    let two_gpus = listing() + &listing().replace("GPU:0", "GPU:1").replace(":\t0\n", ":\t1\n");
    assert_eq!(parse(&two_gpus).check(), []);
}

#[test]
fn an_input_that_the_architecture_lacks() {
    let example = "HitRate needs TCC_MISS";
    assert_trips("\tTCC_MISS\n", "\tTCC_OTHER\n", "catalog/unknown-input", example);
    assert_trips("/simd_per_cu", "/simds", "catalog/unknown-input", "CU_NUM needs simds");
}

#[test]
fn an_expression_that_does_not_parse() {
    let example = "TCC_HIT_sum: expected `)` at column 19";
    assert_trips("(TCC_HIT,sum)", "(TCC_HIT,sum", "catalog/expression", example);
}

#[test]
fn a_cycle_is_named_without_the_counters_that_only_lead_to_it() {
    let example = "CU_NUM -> HitRate -> TCC_HIT_sum -> CU_NUM";
    let text =
        listing().replace("reduce(TCC_HIT,sum)", "CU_NUM").replace("/simd_per_cu", "/HitRate");
    assert_eq!(told(&parse(&text).check()), [format!("catalog/cycle: GPU 0 (gfx942): {example}")]);
}

#[test]
fn a_long_chain_of_counters_needs_no_deep_stack() {
    let link = |n: u32| format!("Counter_Name: C{n}\nExpression: C{}\n\n", (n + 1) % 20_000);
    let text = "GPU:0\nName:gfx942\n".to_owned() + &(0..20_000).map(link).collect::<String>();
    assert_eq!(parse(&text).check()[0].rule, "catalog/cycle");
}

#[test]
fn a_dimension_of_no_instance() {
    let example = "TCC_HIT has DIMENSION_INSTANCE[0:-1]";
    assert_trips("[0:3]", "[0:18446744073709551615]", "catalog/dimension", example);
}

#[test]
fn intervals_that_cannot_be_used() {
    let reversed = "stochastic by cycles, every 256 to 128 (interval pow2)";
    assert_trips("2147483648", "128", "catalog/interval", reversed);
    let zero = "host_trap by time, every 0 to 18446744073709551615";
    assert_trips(":\t1\n", ":\t0\n", "catalog/interval", zero);
}

#[test]
fn a_cut_listing_is_a_finding_with_its_line() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("cut.txt");
    std::fs::write(&path, listing().split("/CU_NUM").next().unwrap()).unwrap();
    let findings = check_listing(&[path]).findings;
    assert_eq!(
        told(&findings),
        ["catalog/unreadable: line 68: the listing is cut off inside WavesPerCU"]
    );
}
