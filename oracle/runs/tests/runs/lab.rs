//! Made-up runs in a folder, and ways to damage them.

use std::fs;
use std::path::{Path, PathBuf};

use rocprof_oracle_findings::{Finding, Rule, Severity};
use rocprof_oracle_formats::sample::Sample;
use rocprof_oracle_formats::write::{self, write_run};
use rocprof_oracle_formats::{Category, Event, Format, peek};
use rocprof_oracle_runs::{Checked, Expectations, Job, Options, RunReport, check, group};
use rocprof_oracle_testkit::files_under;
use tempfile::TempDir;

pub(crate) const KERNEL: Category = Category::KernelDispatch;

pub(crate) fn job_in(folder: &Path) -> Job {
    group(&files_under(folder, ""))
}

/// The outcome of checking every run in a folder.
pub(crate) struct Verdict {
    pub(crate) reports: Vec<RunReport>,
    pub(crate) findings: Vec<Finding>,
}

impl Verdict {
    pub(crate) fn of(folder: &Path) -> Self {
        Self::with(folder, &Options::default())
    }

    pub(crate) fn with(folder: &Path, options: &Options) -> Self {
        let mut verdict = Self { reports: Vec::new(), findings: Vec::new() };
        for run in &job_in(folder).runs {
            let Checked { report, findings, .. } = check(run, options).unwrap();
            verdict.reports.push(report);
            verdict.findings.extend(findings);
        }
        verdict
    }

    /// Adds the findings of these expectations.
    pub(crate) fn expecting(mut self, toml: &str) -> Self {
        let expectations: Expectations = toml::from_str(toml).unwrap();
        self.findings.extend(expectations.check(&self.reports));
        self
    }

    pub(crate) fn worst(&self) -> Severity {
        self.findings.iter().map(|finding| finding.severity).max().unwrap_or(Severity::Note)
    }

    #[track_caller]
    pub(crate) fn assert_clean(&self) {
        assert!(!self.reports.is_empty());
        assert_eq!(self.worst(), Severity::Note, "{:#?}", self.findings);
    }

    #[track_caller]
    pub(crate) fn assert_passes(&self) {
        assert!(self.worst() < Severity::Error, "{:#?}", self.findings);
    }

    /// Some finding of `rule` has all these words in its message and examples.
    #[track_caller]
    pub(crate) fn assert_trips(&self, rule: &Rule, words: &[&str]) {
        let says_so = |finding: &Finding| {
            let text = format!("{} {}", finding.message, finding.examples.join(" "));
            finding.rule == rule.id && words.iter().all(|word| text.contains(word))
        };
        assert!(self.findings.iter().any(says_so), "{} {words:?}: {:#?}", rule.id, self.findings);
    }
}

/// A made-up run that was clean when it was written.
pub(crate) struct Lab {
    folder: TempDir,
    pub(crate) sample: Sample,
}

impl Lab {
    /// Two steps with counters, in all five formats.
    pub(crate) fn new() -> Self {
        Self::of(small_sample(), Format::ALL)
    }

    pub(crate) fn of(sample: Sample, formats: &[Format]) -> Self {
        let lab = Self { folder: TempDir::new().unwrap(), sample };
        lab.rewrite(formats, |_| {});
        lab.verdict().assert_clean();
        lab
    }

    pub(crate) fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub(crate) fn verdict(&self) -> Verdict {
        Verdict::of(self.folder())
    }

    /// The one file whose name ends so.
    pub(crate) fn file(&self, suffix: &str) -> PathBuf {
        let [file] = files_under(self.folder(), suffix).try_into().unwrap();
        file
    }

    /// Writes `formats` again, from edited records.
    pub(crate) fn rewrite(&self, formats: &[Format], edit: impl FnOnce(&mut Vec<Event>)) -> &Self {
        let mut events: Vec<_> = self.sample.events().collect();
        edit(&mut events);
        if formats.contains(&Format::Csv) {
            files_under(self.folder(), ".csv")
                .iter()
                .for_each(|file| fs::remove_file(file).unwrap());
        }
        let mut options = write::Options::new(formats);
        options.statistics = true;
        write_run(self.folder(), &options, &self.sample.process(), events).unwrap();
        self
    }

    /// Writes further processes of the job.
    pub(crate) fn add_ranks(
        &self,
        ranks: impl IntoIterator<Item = u16>,
        formats: &[Format],
    ) -> &Self {
        for rank in ranks {
            let mut sample = self.sample.clone();
            sample.rank = rank;
            sample.write(self.folder(), &write::Options::new(formats)).unwrap();
        }
        self
    }

    pub(crate) fn edit_bytes(&self, suffix: &str, edit: impl FnOnce(&mut Vec<u8>)) -> &Self {
        edit_file(&self.file(suffix), edit);
        self
    }

    /// Replaces the first `old` in a file.
    pub(crate) fn replace(&self, suffix: &str, old: &str, new: impl AsRef<[u8]>) -> &Self {
        self.edit_bytes(suffix, |bytes| replace(bytes, old, new.as_ref()))
    }

    /// Runs SQL on the database; `@` stands for the suffix of its tables.
    pub(crate) fn sql(&self, statements: &str) -> &Self {
        run_sql(&self.file(".db"), statements);
        self
    }

    /// Turns the CSV files of each rank into the one set that `rocpd convert` makes of them.
    pub(crate) fn convert_csv(&self, ranks: impl IntoIterator<Item = u16>) -> &Self {
        let output = self.folder().join("rocpd-output-data");
        fs::create_dir_all(&output).unwrap();
        for rank in ranks {
            let mut sample = self.sample.clone();
            sample.rank = rank;
            let (direct, pid) = (TempDir::new().unwrap(), sample.process().pid.unwrap());
            sample.write(direct.path(), &write::Options::new(&[Format::Csv])).unwrap();
            let database = peek(&self.file(&format!("{pid}_results.db")), Format::Rocpd);
            let guid = database.processes[0].guid.clone().unwrap();
            for file in files_under(direct.path(), ".csv") {
                let name = file.file_name().unwrap().to_str().unwrap();
                let target = output.join(name.replace(&pid.to_string(), "out"));
                // The converter does not round the sample's LDS sizes.
                let text = fs::read_to_string(&file)
                    .unwrap()
                    .replace(",1024,", ",1000,")
                    .replace(",2048,", ",2000,");
                let (header, rows) = text.split_once('\n').unwrap();
                let before = fs::read_to_string(&target).ok().filter(|_| !name.contains("agent"));
                let mut converted = before.unwrap_or(format!("\"Guid\",{header}\n"));
                rows.lines().for_each(|row| converted += &format!("\"{guid}\",{row}\n"));
                fs::write(target, converted).unwrap();
            }
        }
        self
    }

    /// Takes this project's mark off the database, and stores these settings of rocprofv3 in it.
    pub(crate) fn disown_database(&self, settings: &str) -> &Self {
        self.sql(&format!(
            "DELETE FROM rocpd_metadata@ WHERE tag = 'writer';
             UPDATE rocpd_info_process@ SET extdata = '{{{settings}}}'"
        ))
    }

    /// Takes this project's mark off the Perfetto file, which then passes for `rocpd convert`'s.
    pub(crate) fn disown_perfetto(&self) -> &Self {
        self.disown(".pftrace")
    }

    /// Takes this project's mark off a JSON or Perfetto file.
    pub(crate) fn disown(&self, suffix: &str) -> &Self {
        self.edit_bytes(suffix, |bytes| {
            while position(bytes, "rocprof-oracle").is_some() {
                replace(bytes, "rocprof-oracle", b"another-writer");
            }
        })
    }
}

pub(crate) fn small_sample() -> Sample {
    let mut sample = Sample::new(1);
    (sample.steps, sample.counters) = (2, true);
    sample
}

/// [`small_sample`] without counters.
pub(crate) fn plain_sample() -> Sample {
    let mut sample = small_sample();
    sample.counters = false;
    sample
}

pub(crate) fn edit_file(path: &Path, edit: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(path).unwrap();
    edit(&mut bytes);
    fs::write(path, bytes).unwrap();
}

pub(crate) fn edit_lines(path: &Path, edit: impl FnOnce(&mut Vec<String>)) {
    let mut lines = fs::read_to_string(path).unwrap().lines().map(str::to_owned).collect();
    edit(&mut lines);
    fs::write(path, lines.join("\n") + "\n").unwrap();
}

pub(crate) fn position(bytes: &[u8], text: &str) -> Option<usize> {
    bytes.windows(text.len()).position(|window| window == text.as_bytes())
}

pub(crate) fn replace(bytes: &mut Vec<u8>, old: &str, new: &[u8]) {
    let at = position(bytes, old).unwrap_or_else(|| panic!("no {old} to replace"));
    bytes.splice(at..at + old.len(), new.iter().copied());
}

pub(crate) fn run_sql(database: &Path, statements: &str) {
    let connection = rusqlite::Connection::open(database).unwrap();
    let query = "SELECT value FROM rocpd_metadata WHERE tag = 'uuid'";
    let suffix: String = connection.query_row(query, [], |row| row.get(0)).unwrap();
    connection.execute_batch("PRAGMA foreign_keys = OFF; PRAGMA synchronous = OFF").unwrap();
    connection.execute_batch(&statements.replace('@', &suffix)).unwrap();
}

pub(crate) fn nth(events: &mut [Event], category: Category, index: usize) -> &mut Event {
    events.iter_mut().filter(|event| event.category == category).nth(index).unwrap()
}

pub(crate) fn is_named(event: &Event, name: &str) -> bool {
    event.name.as_deref() == Some(name)
}

/// Removes the first record with this name.
pub(crate) fn remove(events: &mut Vec<Event>, name: &str) -> Event {
    events.remove(events.iter().position(|event| is_named(event, name)).unwrap())
}
