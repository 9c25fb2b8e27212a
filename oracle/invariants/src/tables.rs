//! The tables of a process: agents, symbols, and the files that it lists.

use std::path::Path;

use rocprof_oracle_formats::{Agent, AgentKind, Process};
use rustc_hash::FxHashSet;

use crate::agents::property;
use crate::records::quoted;
use crate::role::Role;
use crate::rules::{AGENT_TABLE, IMPOSSIBLE_TIME, MISSING_FILE, SYMBOL_TABLE, ZERO_ID};
use crate::violations::{Defect, Violations};

/// Only the code objects that rocprofv3 saved have this in their names.
const SAVED_CODE_OBJECT: &str = "_code_object_id_";

/// `is_ours` says that our `convert` wrote them, which makes up what its input has no table for.
pub(crate) fn check(process: &Process, is_ours: bool, violations: &mut Violations) {
    check_identity(process, is_ours, violations);
    check_numbers(&process.agents, violations);
    for agent in process.agents.iter().filter(|agent| !is_ours || !agent.name.is_empty()) {
        check_agent(agent, is_ours, violations);
    }
    if !is_ours || !process.code_objects.is_empty() {
        check_symbols(process, violations);
    }
    check_host_functions(process, violations);
    check_listed_files(process, violations);
}

fn check_identity(process: &Process, is_ours: bool, violations: &mut Violations) {
    if process.pid == Some(0) && !is_ours {
        let defect = Defect::new(&ZERO_ID, "the process id is 0");
        violations.add(defect, Role::Entry, || "the process".to_owned());
    }
    if let (Some(init), Some(fini @ 1..)) = (process.init_time, process.fini_time)
        && fini < init
    {
        let defect = Defect::new(&IMPOSSIBLE_TIME, "profiling ends before it begins");
        violations.add(defect, Role::Entry, || format!("the process lives from {init} to {fini}"));
    }
}

fn describe(agent: &Agent) -> String {
    format!("node {} ({})", agent.node_id, quoted(&agent.name))
}

fn check_numbers(agents: &[Agent], violations: &mut Violations) {
    let mut seen = FxHashSet::default();
    for agent in agents {
        let numbers = [
            ("node id", Some(agent.node_id)),
            ("logical id", Some(agent.logical_node_id)),
            ("handle", agent.handle),
        ];
        let repeated = numbers.into_iter().find(|it| it.1.is_some() && !seen.insert(*it));
        if let Some((what, Some(number))) = repeated {
            let defect = Defect::new(&AGENT_TABLE, "a number is another agent's");
            violations.add(defect, Role::Agent, || {
                format!("{} has the {what} {number}", describe(agent))
            });
        }
    }
}

fn check_agent(agent: &Agent, is_ours: bool, violations: &mut Violations) {
    // Our CSV has 0 for the properties that its input lacks.
    let number = |key| property(agent, key).filter(|value| *value > 0 || !is_ours);
    let mut add = |defect, key: &str| {
        let value = property(agent, key).unwrap_or(0);
        violations.add(defect, Role::Agent, || format!("{} has {key} {value}", describe(agent)));
    };
    let simds = property(agent, "simd_count");
    match agent.kind {
        AgentKind::Cpu if simds > Some(0) => {
            add(Defect::new(&AGENT_TABLE, "a CPU has SIMDs"), "simd_count");
        }
        AgentKind::Gpu if simds == Some(0) => {
            add(Defect::new(&AGENT_TABLE, "a GPU has no SIMDs"), "simd_count");
        }
        _ => {}
    }
    let units = number("cu_count").zip(number("simd_per_cu").filter(|each| *each > 0));
    let contradictions = match agent.kind {
        AgentKind::Cpu => vec![
            ("max_waves_per_simd", number("max_waves_per_simd") > Some(0)),
            ("cpu_cores_count", number("cpu_cores_count") == Some(0)),
        ],
        AgentKind::Gpu => vec![
            ("cpu_cores_count", number("cpu_cores_count") > Some(0)),
            ("cu_count", number("cu_count") == Some(0)),
            ("max_waves_per_simd", number("max_waves_per_simd") == Some(0)),
            ("wave_front_size", !matches!(number("wave_front_size"), None | Some(32 | 64))),
            ("cu_count", units.is_some_and(|(units, each)| units.checked_mul(each) != simds)),
            ("gfx_target_version", !name_fits_version(agent)),
        ],
        _ => Vec::new(),
    };
    if let Some((key, _)) = contradictions.into_iter().find(|(_, is_wrong)| *is_wrong) {
        add(Defect::new(&AGENT_TABLE, "a property contradicts the others").warning(), key);
    }
}

/// Version 90010 is gfx90a.
fn name_fits_version(agent: &Agent) -> bool {
    let version = property(agent, "gfx_target_version").filter(|_| agent.name.starts_with("gfx"));
    version.filter(|version| *version > 0).is_none_or(|version| {
        let name = format!("gfx{}{:x}{:x}", version / 10_000, version / 100 % 100, version % 100);
        agent.name.starts_with(&name)
    })
}

fn check_symbols(process: &Process, violations: &mut Violations) {
    let objects: FxHashSet<_> = process.code_objects.iter().map(|object| object.id).collect();
    // Symbol 0 is a blank.
    for symbol in process.all_symbols().filter(|it| it.id != 0 && !it.mangled.is_empty()) {
        if !objects.contains(&symbol.code_object_id) {
            let defect = Defect::new(&SYMBOL_TABLE, "a kernel symbol names no code object");
            violations.add(defect, Role::Entry, || {
                format!("{} names code object {}", quoted(&symbol.mangled), symbol.code_object_id)
            });
        }
    }
}

fn check_host_functions(process: &Process, violations: &mut Violations) {
    for function in process.host_functions() {
        let (name, id) = (&function.device_function, function.kernel_id);
        let defect = match process.symbol(id).filter(|symbol| !symbol.mangled.is_empty()) {
            None => Defect::new(&SYMBOL_TABLE, "a host function names no kernel"),
            Some(symbol)
                if symbol.code_object_id != function.code_object_id
                    || !symbol.mangled.starts_with(name.as_str()) =>
            {
                Defect::new(&SYMBOL_TABLE, "a host function names another kernel").warning()
            }
            Some(_) => continue,
        };
        violations.add(defect, Role::Entry, || format!("{} names kernel {id}", quoted(name)));
    }
}

fn check_listed_files(process: &Process, violations: &mut Violations) {
    let Some(file) = violations.file.clone().filter(|_| !process.thread_trace_files.is_empty())
    else {
        return;
    };
    // With `-o host/pid` the results are one folder below the traces.
    let is_missing = |listed: &&String| {
        let name = Path::new(listed).file_name().unwrap_or_default();
        let mut paths = file.ancestors().skip(1).take(2).map(|folder| folder.join(name));
        !paths.any(|path| path.is_file() || path.with_added_extension("gz").is_file())
    };
    let saved = process.code_object_files.iter().filter(|name| name.contains(SAVED_CODE_OBJECT));
    for name in process.thread_trace_files.iter().filter(is_missing) {
        let defect = Defect::new(&MISSING_FILE, "a listed thread trace is missing");
        violations.add(defect, Role::Entry, || quoted(name));
    }
    for name in saved.filter(is_missing) {
        let defect = Defect::new(&MISSING_FILE, "a listed code object is missing");
        violations.add(defect, Role::Entry, || quoted(name));
    }
}
