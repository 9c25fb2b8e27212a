//! The decoder and the cross-check, against AMD's library 0.1.6.

use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use rocprof_oracle_records::Listing;
use rocprof_oracle_testkit::{compile_c, corpus, files_under, link_code_object, native_library};
use serde_json::Value;
use tempfile::TempDir;

use crate::Case;
use crate::measure::{Cost, Goal, ORACLE, Table, best_of, on_cores, once};

pub(crate) const CASES: &[Case] = &[
    ("decode", decode),
    ("every-capture", every_capture),
    ("two-cores", two_cores),
    ("cross-check", cross_check),
    ("scale", scale),
    ("code-object", code_object),
];

/// Makes this program run [`split_packets`], so that it is timed as a whole process like the rest.
pub(crate) const SPLIT_FLAG: &str = "--split-packets";

const CAPTURES: [&str; 3] = ["gfx950-large", "gfx1200-large", "gfx1100-gemm"];
const HEADER_BYTES: usize = 8;
const MB: u64 = 1_000_000;

pub(crate) fn split_packets(trace: &Path) {
    println!("{}", rocprof_oracle_sqtt::count_packets(File::open(trace).unwrap()).unwrap());
}

/// A folder with a listing, and traces that are a real one repeated.
struct Workload {
    folder: TempDir,
    traces: Vec<PathBuf>,
    megabytes: f64,
}

impl Workload {
    fn new(capture: &str, shader_engines: usize, bytes_each: u64) -> Self {
        let (source, folder) = (corpus("traces").join(capture), TempDir::new().unwrap());
        let listing: Listing = fs::read_to_string(source.join("isa.txt")).unwrap().parse().unwrap();
        fs::write(folder.path().join("isa.txt"), listing.to_string()).unwrap();
        let real = files_under(&source, ".att").into_iter().map(|path| fs::read(path).unwrap());
        let largest = real.max_by_key(Vec::len).unwrap();
        let name = |engine| folder.path().join(format!("1_1_shader_engine_{engine}_1.att"));
        let traces: Vec<_> = (0..shader_engines).map(name).collect();
        let bytes: u64 = traces.iter().map(|path| repeat(&largest, bytes_each, path)).sum();
        Self { folder, traces, megabytes: bytes as f64 / MB as f64 }
    }

    /// AMD's library alone, on the traces in turn.
    fn bare_native(&self) -> Command {
        self.bare(&native_library("0.1.6"))
    }

    fn bare(&self, library: &Path) -> Command {
        let program = self.folder.path().join("bare");
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/ratios/bare.c");
        compile_c(&source, &program, &["-O2", "-ldl"]);
        let mut command = on_cores(1, program);
        command.arg(library).arg(self.folder.path().join("isa.txt")).args(&self.traces);
        command
    }

    fn summary(&self, cores: usize) -> Command {
        let mut command = on_cores(cores, ORACLE);
        command.args(["decode", "--summary"]).args(&self.traces);
        command
    }

    fn check(&self) -> Command {
        let mut command = on_cores(2, ORACLE);
        command.args(["check", "--format", "json", "--require", "native", "--decoder"]);
        command.arg(native_library("0.1.6")).args(&self.traces);
        command
    }

    fn speeds(&self, ours: &Cost, native: &Cost) -> String {
        let [ours, native] = [ours, native].map(|cost| self.megabytes / cost.seconds);
        format!("{ours:.0} against {native:.0} MB/s")
    }
}

/// Writes `trace`, and then copies without the header until there are at least `bytes`.
pub(crate) fn repeat(trace: &[u8], bytes: u64, path: &Path) -> u64 {
    let mut file = File::create(path).unwrap();
    file.write_all(trace).unwrap();
    while file.metadata().unwrap().len() < bytes {
        file.write_all(&trace[HEADER_BYTES..]).unwrap();
    }
    // A real trace may end inside a packet, which at a length that no GPU writes is an error.
    file.set_len((file.metadata().unwrap().len() + 16).next_multiple_of(32)).unwrap();
    // Otherwise the disk is still being written while the clock runs.
    file.sync_all().unwrap();
    file.metadata().unwrap().len()
}

/// A ratio means nothing unless both sides did the same work.
fn assert_same_instructions(ours: &Cost, pointer: &str, native: &Cost) {
    let report: Value = serde_json::from_str(&ours.stdout).unwrap();
    assert_eq!(report.pointer(pointer).unwrap().to_string(), native.stdout.trim());
}

fn decode(table: &mut Table) {
    for capture in CAPTURES {
        let workload = Workload::new(capture, 1, 40 * MB);
        let mut splitting = on_cores(1, std::env::current_exe().unwrap());
        splitting.arg(SPLIT_FLAG).args(&workload.traces);
        let [native, ours, split] =
            best_of(5, [&mut workload.bare_native(), &mut workload.summary(1), &mut splitting]);
        assert_same_instructions(&ours, "/instructions", &native);
        let name = format!("{capture}: decode --summary, times native, 1 core");
        table.row(
            &name,
            native.seconds / ours.seconds,
            Goal::AtLeast(5.0),
            &workload.speeds(&ours, &native),
        );
        let name = "  the limit: only splitting the packets";
        table.row(
            name,
            native.seconds / split.seconds,
            Goal::None,
            &workload.speeds(&split, &native),
        );
    }
}

fn every_capture(table: &mut Table) {
    // Cargo builds it beside this program, as a dependency.
    let drop_in = std::env::current_exe().unwrap().with_file_name("librocprof_oracle_capi.so");
    let mut ratios = [Vec::new(), Vec::new()];
    for listing in files_under(&corpus("traces"), "isa.txt") {
        let capture = rocprof_oracle_files::file_name(listing.parent().unwrap());
        let workload = Workload::new(&capture, 1, 10 * MB);
        let commands =
            [&mut workload.bare_native(), &mut workload.summary(1), &mut workload.bare(&drop_in)];
        let [native, ours, behind_c] = best_of(5, commands);
        assert_same_instructions(&ours, "/instructions", &native);
        assert_eq!(behind_c.stdout, native.stdout);
        let rows = [("decode", ours, 2.0), ("drop-in", behind_c, 1.5)];
        for ((what, cost, goal), ratios) in rows.into_iter().zip(&mut ratios) {
            let (name, ratio) =
                (format!("{capture}: {what}, times native"), native.seconds / cost.seconds);
            table.row(&name, ratio, Goal::AtLeast(goal), &workload.speeds(&cost, &native));
            ratios.push(ratio);
        }
    }
    let goals = [("decode", Goal::AtLeast(5.0)), ("drop-in", Goal::None)];
    for ((what, goal), mut ratios) in goals.into_iter().zip(ratios) {
        ratios.sort_by(f64::total_cmp);
        let basis = format!("{} captures, the worst {:.2}", ratios.len(), ratios[0]);
        table.row(
            &format!("{what}, times native: the median"),
            ratios[ratios.len() / 2],
            goal,
            &basis,
        );
    }
}

fn two_cores(table: &mut Table) {
    for capture in CAPTURES {
        let workload = Workload::new(capture, 4, 40 * MB);
        let [native, ours] = best_of(3, [&mut workload.bare_native(), &mut workload.summary(2)]);
        assert_same_instructions(&ours, "/instructions", &native);
        let name = format!("{capture}: 4 shader engines, times native, 2 cores");
        table.row(
            &name,
            native.seconds / ours.seconds,
            Goal::AtLeast(9.0),
            &workload.speeds(&ours, &native),
        );
    }
}

fn cross_check(table: &mut Table) {
    for capture in CAPTURES {
        let workload = Workload::new(capture, 1, 100 * MB);
        let [native, ours] = best_of(3, [&mut workload.bare_native(), &mut workload.check()]);
        assert_same_instructions(&ours, "/traces/0/comparisons/0/compared/instructions", &native);
        let basis = format!(
            "{:.2} against {:.2} s; in CPU time {:.2} times",
            ours.seconds,
            native.seconds,
            ours.cpu_seconds / native.cpu_seconds
        );
        let name = format!("{capture}: check of 100 MB, over a bare native decode");
        table.row(&name, ours.seconds / native.seconds, Goal::AtMost(1.3), &basis);
    }
}

fn scale(table: &mut Table) {
    let [small, large] = [200 * MB, 2 << 30].map(|bytes| {
        let workload = Workload::new(CAPTURES[0], 1, bytes);
        (once(&mut workload.check()), workload.megabytes)
    });
    let basis = format!("{:.0} MB for 200 MB", small.0.peak_mb);
    table.row("check of 2 GB: our peak memory, MB", large.0.peak_mb, Goal::AtMost(512.0), &basis);
    let [small_rate, large_rate] =
        [&small, &large].map(|(cost, megabytes)| cost.seconds / megabytes);
    let basis = format!("{:.1} against {:.1} s", large.0.seconds, small.0.seconds);
    table.row(
        "check of 2 GB: time per byte, over that of 200 MB",
        large_rate / small_rate,
        Goal::AtMost(1.25),
        &basis,
    );
}

fn code_object(table: &mut Table) {
    const FUNCTIONS: u64 = 25_000;
    const FUNCTION_BYTES: u64 = 4096;
    const V_NOP: u32 = 0x7e00_0000;
    let folder = TempDir::new().unwrap();
    let mut source = String::from(".text\n");
    for index in 0..FUNCTIONS {
        let (name, words) = (format!("kernel_{index}"), FUNCTION_BYTES / 4 - 1);
        writeln!(
            source,
            ".globl {name}\n.type {name},@function\n{name}:\n.fill {words},4,{V_NOP}\ns_endpgm"
        )
        .unwrap();
    }
    let object = folder.path().join("large.co");
    link_code_object("gfx1200", &source, &object);

    let entry = 0x10000 + FUNCTIONS / 2 * FUNCTION_BYTES;
    let packets = format!(
        "sqtt 1 gfx12\nheader version=4\nreg compute=1 address=0xc value={}\nwave_start\n\
         valu delta=2 repeat={}\nwave_end delta=5",
        entry >> 8,
        FUNCTION_BYTES / 4 - 1
    );
    let trace = folder.path().join("one-kernel.att");
    fs::write(&trace, rocprof_oracle_sqtt::text::assemble(&packets).unwrap().bytes).unwrap();
    let nothing = folder.path().join("nothing.txt");
    fs::write(&nothing, "").unwrap();

    let [mut with, mut without] =
        [("--code-object", &object), ("--isa", &nothing)].map(|(flag, file)| {
            let mut command = on_cores(1, ORACLE);
            command.args(["decode", "--summary", flag]).args([file, &trace]);
            command
        });
    let [with, without] = best_of(3, [&mut with, &mut without]);
    assert_eq!(
        serde_json::from_str::<Value>(&with.stdout).unwrap()["stitched"],
        FUNCTION_BYTES / 4
    );
    let basis = format!("{} MB, {FUNCTIONS} kernels", fs::metadata(&object).unwrap().len() / MB);
    table.row(
        "a large code object of which one kernel ran: seconds added",
        with.seconds - without.seconds,
        Goal::AtMost(2.0),
        &basis,
    );
}
