//! What `diff` says of two catalogs.

use rocprof_oracle_catalog::{Catalog, diff};
use rocprof_oracle_testkit::corpus;

use crate::{changed, listing, parse};

fn described(old: &Catalog, new: &Catalog) -> String {
    let findings = diff(old, new).into_iter();
    assert!(findings.clone().all(|finding| finding.rule == "catalog/changed"));
    let parts = findings.flat_map(|finding| [Some(finding.message), finding.detail]).flatten();
    parts.collect::<Vec<_>>().join("\n")
}

#[test]
fn order_and_spacing_are_no_change() {
    let new = listing().replace("simd_count/simd_per_cu", "simd_count / simd_per_cu").replace(
        "DIMENSION_INSTANCE[0:0] DIMENSION_SHADER_ENGINE[0:1]",
        "DIMENSION_SHADER_ENGINE[0:1] DIMENSION_INSTANCE[0:0]",
    );
    assert_eq!(described(&parse(&listing()), &parse(&new)), "");
    assert_eq!(parse(&listing()).snapshot(), parse(&new).snapshot());
}

#[test]
fn a_metric_that_an_architecture_omits() {
    let listing = listing().replace("gfx942", "gfx950");
    let new = parse(listing.split("Counter_Name        :\tWavesPerCU").next().unwrap());
    assert_eq!(
        described(&parse(&crate::listing()), &new),
        "GPU 0 (gfx950): the architecture was gfx942\nGPU 0 (gfx950): counters removed\nWavesPerCU"
    );
}

#[test]
fn a_block_with_half_its_instances() {
    assert_eq!(
        described(&parse(&listing()), &changed("[0:3]", "[0:1]")),
        "GPU 0 (gfx942): dimensions changed\n\
         TCC_HIT: lost DIMENSION_INSTANCE[0:3], gained DIMENSION_INSTANCE[0:1]"
    );
}

#[test]
fn a_change_that_gpus_share_is_told_once_and_a_missing_gpu_is_told() {
    let gpus = |count: u32, text: &str| {
        let gpu =
            |n| text.replace("GPU:0", &format!("GPU:{n}")).replace(":\t0\n", &format!(":\t{n}\n"));
        parse(&(0..count).map(gpu).collect::<String>())
    };
    assert_eq!(
        described(&gpus(3, &listing()), &gpus(2, &listing().replace(":\t256", ":\t512"))),
        "GPU 0 (gfx942), GPU 1 (gfx942): PC sampling configurations changed\n\
         removed: stochastic by cycles, every 256 to 2147483648 (interval pow2)\n\
         added: stochastic by cycles, every 512 to 2147483648 (interval pow2)\n\
         GPU 2 (gfx942): GPU removed"
    );
}

#[test]
fn a_new_field_is_told_once_and_a_changed_value_by_counter() {
    let with_spm = listing().replace("Dimensions ", "SPM      :\tNot Supported\nDimensions ");
    let old = parse(&with_spm);
    assert_eq!(
        described(&parse(&listing()), &old),
        "GPU 0 (gfx942): new field SPM, on 7 of the counters"
    );
    assert_eq!(
        described(&old, &parse(&with_spm.replacen("Not Supported", "Supported", 1))),
        "GPU 0 (gfx942): SPM changed\nSQ_WAVES: \"Not Supported\" became \"Supported\""
    );
}

#[test]
#[ignore = "needs the corpus"]
fn the_real_listings_differ_in_five_dimensions_one_description_and_one_field() {
    let [old, new] = ["724", "714"].map(|release| {
        Catalog::open(&corpus(&format!("catalogs/listavail_{release}.txt"))).unwrap()
    });
    let text = described(&old, &new);
    let counts =
        ["gained DIMENSION_WGP[0:3]", " became ", "SPM"].map(|part| text.matches(part).count());
    assert_eq!(counts, [5, 1, 1], "{text}");
}
