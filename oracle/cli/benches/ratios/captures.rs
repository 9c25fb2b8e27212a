//! Many captures in one folder, and the conversion of a long one.

use std::fs;
use std::path::Path;
use std::process::Command;

use rocprof_oracle_testkit::{corpus, files_under, repository};
use serde_json::Value;
use tempfile::TempDir;

use crate::Case;
use crate::measure::{Goal, ORACLE, Table, best_of, on_cores, once};
use crate::traces::repeat;

pub(crate) const CASES: &[Case] = &[("many-traces", many_traces), ("to-viewer", to_viewer)];

fn convert_to_viewer(traces: &Path, output: &Path) -> Command {
    let mut command = on_cores(1, ORACLE);
    command.args(["convert", "--to", "viewer", "-o"]).args([output, traces]);
    command
}

/// A folder as rocprofv3 leaves it, with one small trace for each dispatch.
fn dispatches(count: usize, with_viewer_folders: bool) -> TempDir {
    let folder = TempDir::new().unwrap();
    let text = fs::read_to_string(repository().join("fixtures/traces/gfx12-shaderdata.sqtt"));
    let assembled = rocprof_oracle_sqtt::text::assemble(&text.unwrap()).unwrap();
    for dispatch in 1..=count {
        let name = format!("7_9_shader_engine_0_{dispatch}.att");
        fs::write(folder.path().join(name), &assembled.bytes).unwrap();
    }
    if with_viewer_folders {
        // The listing goes again, so that each trace has to find its own `code.json`.
        let listing = folder.path().join("isa.txt");
        fs::write(&listing, assembled.listing.to_string()).unwrap();
        once(&mut convert_to_viewer(folder.path(), folder.path()));
        fs::remove_file(listing).unwrap();
    }
    folder
}

fn many_traces(table: &mut Table) {
    for (what, few, with_viewer_folders) in [("traces", 1000, false), ("viewer folders", 300, true)]
    {
        let counts = [few, 10 * few];
        let folders = counts.map(|count| dispatches(count, with_viewer_folders));
        let mut commands = folders.each_ref().map(|folder| {
            let mut command = on_cores(1, ORACLE);
            command.args(["check", "--decoder", "rust", "--format", "json"]).arg(folder.path());
            command
        });
        let costs = best_of(3, commands.each_mut());
        for (cost, count) in costs.iter().zip(counts) {
            let report: Value = serde_json::from_str(&cost.stdout).unwrap();
            let checked = &report[if with_viewer_folders { "viewer" } else { "traces" }];
            assert_eq!(checked.as_array().unwrap().len(), count);
        }
        let [small, large] = costs.map(|cost| cost.seconds);
        table.row(
            &format!("ten times the {what} in one folder: times as long"),
            large / small,
            Goal::AtMost(13.0),
            &format!("{large:.2} s for {} against {small:.2} s", 10 * few),
        );
    }
}

fn to_viewer(table: &mut Table) {
    let (source, folder) = (corpus("traces/gfx950-large"), TempDir::new().unwrap());
    fs::copy(source.join("isa.txt"), folder.path().join("isa.txt")).unwrap();
    let real = files_under(&source, ".att").into_iter().map(|path| fs::read(path).unwrap());
    let trace = folder.path().join("1_1_shader_engine_0_1.att");
    repeat(&real.max_by_key(Vec::len).unwrap(), 200_000_000, &trace);
    let cost = once(&mut convert_to_viewer(&trace, &folder.path().join("converted")));
    let (made, _) = cost.stdout.split_once(" from ").unwrap();
    table.row(
        "convert of 200 MB to viewer files: peak memory, MB",
        cost.peak_mb,
        Goal::AtMost(512.0),
        &format!("{made} in {:.0} s", cost.seconds),
    );
}
