//! Placeholders in the names of output files.

use crate::Process;

/// Replaces rocprofv3's placeholders in `pattern` with the values of the profiled `process`.
///
/// They are `%pid%`, `%ppid%`, `%hostname%`, `%guid%`, `%tag%` (the program's file name), and
/// `%env{NAME}%`, `%rank%`, `%size%` and `%job%`, which come from the caller's environment. A value
/// is reduced to letters, digits, `-`, `_` and `.`, so that it cannot steer the path; one that is not
/// known is `unknown`. Other text stays as it is.
pub fn format_path(pattern: &str, process: &Process) -> String {
    let mut path = String::new();
    let mut rest = pattern;
    while let Some((before, after)) = rest.split_once('%') {
        path += before;
        let placeholder = after.split_once('%');
        match placeholder.and_then(|(key, tail)| Some((value(key, process)?, tail))) {
            Some((value, tail)) => {
                path += &file_name(&value);
                rest = tail;
            }
            None => {
                path.push('%');
                rest = after;
            }
        }
    }
    path + rest
}

/// `None` for what is no placeholder.
fn value(key: &str, process: &Process) -> Option<String> {
    let variable = |names: &[&str], default: &str| {
        names.iter().find_map(|name| std::env::var(name).ok()).or(Some(default.to_owned()))
    };
    let value = match key {
        "pid" => process.pid.map(|pid| pid.to_string()),
        "ppid" => process.parent_pid.map(|pid| pid.to_string()),
        "guid" => process.guid.as_deref().map(String::from),
        "hostname" => process.node.as_ref().map(|node| node.hostname.clone()),
        "tag" => {
            let program = process.command.first().and_then(|line| line.split(' ').next());
            program.and_then(|path| path.rsplit('/').next()).map(String::from)
        }
        "rank" => variable(&["SLURM_PROCID", "OMPI_COMM_WORLD_RANK", "MPI_RANK"], "0"),
        "size" => variable(&["SLURM_NTASKS", "OMPI_COMM_WORLD_SIZE", "MPI_SIZE"], "1"),
        "job" => variable(&["SLURM_JOB_ID"], "0"),
        _ => variable(&[key.strip_prefix("env{")?.strip_suffix('}')?], ""),
    };
    Some(value.unwrap_or_default())
}

fn file_name(value: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || "-_.".contains(letter);
    match value.trim_start_matches('.') {
        "" => "unknown".to_owned(),
        value => value.replace(|letter| !is_plain(letter), "_"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Node;

    #[test]
    fn values_from_the_trace_cannot_leave_the_folder() {
        let process = Process {
            pid: Some(7),
            command: vec!["/opt/app --out /tmp/x".into()],
            node: Some(Node { hostname: "../../etc".into(), ..Node::default() }),
            ..Process::default()
        };
        let path = format_path("%hostname%/%tag%-100%-%pid%-%ppid%%", &process);
        assert_eq!(path, "_.._etc/app-100%-7-unknown%");
    }
}
