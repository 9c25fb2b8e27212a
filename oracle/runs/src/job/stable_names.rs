//! Names for runs that a fresh capture gives again.

use std::collections::BTreeMap;
use std::path::Path;

use super::{Job, Run, counter_pass};

impl Job {
    /// A name for each run that holds no process id or host name: its path below `root`, with
    /// `run` in place of the id, and numbered where that leaves two alike.
    pub fn stable_names(&self, root: &Path) -> Vec<String> {
        let names: Vec<_> = self.runs.iter().map(|run| without_ids(run, root)).collect();
        let mut alike = BTreeMap::<&str, Vec<usize>>::new();
        for (index, name) in names.iter().enumerate() {
            alike.entry(name).or_default().push(index);
        }
        let mut numbered = names.clone();
        for (name, mut runs) in alike.into_iter().filter(|(_, runs)| runs.len() > 1) {
            // Process 9999 started before process 10000.
            runs.sort_by_key(|index| {
                let name = self.runs[*index].name();
                (name.parent(), name.as_os_str().len(), name)
            });
            for (ordinal, index) in runs.into_iter().enumerate() {
                numbered[index] = format!("{name}-{}", ordinal + 1);
            }
        }
        numbered
    }
}

impl Run {
    /// Its folder, if that seems to be named after the machine. By default, rocprofv3's prefix is
    /// `<host name>/<pid>`.
    pub fn host_folder(&self) -> Option<&Path> {
        let folder = self.name().parent()?;
        let name = folder.file_name()?;
        let is_host = counter_pass(Path::new(name)).is_none()
            && self.own.iter().flat_map(|file| &file.hosts).all(|host| name == host.as_str());
        (is_host && self.is_named_by_pid()).then_some(folder)
    }

    /// Short numbers are ranks.
    fn is_named_by_pid(&self) -> bool {
        let name = self.name().file_name().unwrap_or_default().to_string_lossy();
        let mut pids = self.own.iter().flat_map(|file| &file.pids);
        name.parse::<u32>().is_ok() && (name.len() > 3 || pids.any(|pid| pid.to_string() == name))
    }
}

fn without_ids(run: &Run, root: &Path) -> String {
    let file_name = || Path::new(run.name().file_name().unwrap_or_default());
    let relative = run.name().strip_prefix(root).unwrap_or_else(|_| file_name());
    let mut parts: Vec<_> =
        relative.iter().map(|part| part.to_string_lossy().into_owned()).collect();
    let pids = || run.own.iter().flat_map(|file| &file.pids).map(u64::to_string);
    if let [.., last] = parts.as_mut_slice()
        && run.is_named_by_pid()
    {
        "run".clone_into(last);
        if parts.len() > 1 && run.host_folder().is_some() {
            parts.remove(parts.len() - 2);
        }
    }
    let name = pids()
        .filter(|pid| pid.len() > 2)
        .fold(parts.join("/"), |name, pid| name.replace(&pid, "pid"));
    if name.is_empty() { "run".to_owned() } else { name }
}
