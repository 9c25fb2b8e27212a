//! Instruction text from `llvm-objdump`.

use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{LazyLock, mpsc};
use std::time::Duration;
use std::{env, fs, thread};

use rocprof_oracle_files::{entries, file_name};
use rocprof_oracle_rocm::rocm_roots;

const NAME: &str = "llvm-objdump";
const TIME_LIMIT: Duration = Duration::from_secs(60);
const MAX_OUTPUT_BYTES: u64 = 64 << 20;

/// One instruction, at its ELF address.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Line {
    pub(crate) address: u64,
    pub(crate) size: u64,
    pub(crate) text: Box<str>,
}

/// The programs to try, in order: `ROCPROF_ORACLE_OBJDUMP` alone if it is set, or else ROCm's, each
/// `llvm-objdump-N` from the newest, and the plain name.
static CANDIDATES: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    if let Some(chosen) = env::var_os("ROCPROF_ORACLE_OBJDUMP").filter(|name| !name.is_empty()) {
        return vec![chosen.into()];
    }
    let of_rocm = rocm_roots().into_iter().flat_map(|root| {
        ["llvm/bin", "lib/llvm/bin", "bin"].map(|folder| root.join(folder).join(NAME))
    });
    let path = env::var_os("PATH").unwrap_or_default();
    let folders: Vec<_> = env::split_paths(&path).filter(|folder| folder.is_absolute()).collect();
    let mut numbered: Vec<(u32, PathBuf)> = (folders.iter().flat_map(|folder| entries(folder)))
        .filter_map(|path| {
            Some((file_name(&path).strip_prefix("llvm-objdump-")?.parse().ok()?, path))
        })
        .collect();
    numbered.sort_by_key(|(version, _)| std::cmp::Reverse(*version));
    let mut seen = std::collections::HashSet::new();
    (of_rocm.chain(numbered.into_iter().map(|(_, path)| path)))
        .chain(folders.iter().map(|folder| folder.join(NAME)))
        .filter(|path| fs::canonicalize(path).is_ok_and(|real| seen.insert(real)))
        .collect()
});

/// One of the [`CANDIDATES`], and the GPU to name to it if the file does not.
#[derive(Debug)]
pub(crate) struct Disassembler {
    pub(crate) program: &'static Path,
    processor: Option<String>,
}

impl Disassembler {
    /// The first that knows the instructions in `range` of the ELF file, and its reading.
    pub(crate) fn choose(
        elf: &Path,
        processors: &[String],
        range: &Range<u64>,
    ) -> Result<(Self, Vec<Line>), String> {
        let mut refusals = Vec::new();
        let named = processors.iter().cloned().map(Some);
        for processor in named.chain(processors.is_empty().then_some(None)) {
            for program in CANDIDATES.iter() {
                let tool = Self { program, processor: processor.clone() };
                let refusal = match tool.disassemble(elf, range) {
                    Ok(lines) if lines.iter().any(|line| !line.text.starts_with(".long")) => {
                        return Ok((tool, lines));
                    }
                    Ok(_) => format!("{} knows none of the instructions", program.display()),
                    Err(cause) => cause,
                };
                if !refusals.contains(&refusal) {
                    refusals.push(refusal);
                }
            }
        }
        if refusals.is_empty() {
            return Err("no llvm-objdump was found to disassemble it".into());
        }
        Err(refusals.join("; "))
    }

    /// The instructions that start in `range` of the ELF file, or why there are none.
    pub(crate) fn disassemble(&self, elf: &Path, range: &Range<u64>) -> Result<Vec<Line>, String> {
        let program = self.program.display();
        let mut command = Command::new(self.program);
        // Without `--disassemble-zeroes`, a run of zero words is left out, and stitching stops there.
        command.args(["--disassemble", "--disassemble-zeroes"]);
        if let Some(processor) = &self.processor {
            command.args(["--triple=amdgcn-amd-amdhsa", &format!("--mcpu={processor}")]);
        }
        command.arg(format!("--start-address={}", range.start));
        command.arg(format!("--stop-address={}", range.end));
        // An LLVM that is too old for the target aborts, and would take seconds to print a backtrace.
        command.arg(elf).env("LLVM_DISABLE_SYMBOLIZATION", "1");
        let output = run(command).map_err(|error| format!("{program} failed: {error}"))?;
        if output.contains("is not a recognized processor") {
            return Err(format!("{program} does not know this GPU"));
        }
        let mut lines: Vec<_> = output.lines().filter_map(parse_line).collect();
        lines.retain(|line| range.contains(&line.address));
        lines.sort_by_key(|line| line.address);
        Ok(lines)
    }
}

/// What `command` prints on either stream, if it succeeds within the limits.
fn run(mut command: Command) -> io::Result<String> {
    let (reader, writer) = io::pipe()?;
    let mut child =
        command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
    drop(command);
    let (sender, receiver) = mpsc::channel();
    let reading = thread::Builder::new().spawn(move || {
        let mut output = Vec::new();
        _ = sender.send(reader.take(MAX_OUTPUT_BYTES).read_to_end(&mut output).map(|_| output));
    });
    let timed_out = |_| io::Error::other(format!("no answer in {} s", TIME_LIMIT.as_secs()));
    let output = reading.and_then(|_| receiver.recv_timeout(TIME_LIMIT).map_err(timed_out)?);
    if output.is_err() {
        _ = child.kill();
    }
    let status = child.wait()?;
    let output = String::from_utf8_lossy(&output?).into_owned();
    if status.success() {
        return Ok(output);
    }
    let complaint = output.lines().find(|line| line.to_ascii_lowercase().contains("error"));
    Err(io::Error::other(
        complaint.map_or(status.to_string(), |line| line.trim().chars().take(200).collect()),
    ))
}

/// Reads `<tab>s_branch loop   // 000000001608: BF82FFFE <kernel+0x4>`.
fn parse_line(line: &str) -> Option<Line> {
    let (text, comment) = line.strip_prefix(['\t', ' '])?.split_once("//")?;
    let (address, encoding) = comment.split_once(':')?;
    let is_code =
        |word: &&str| matches!(word.len(), 2 | 8) && word.bytes().all(|it| it.is_ascii_hexdigit());
    let words: Vec<&str> = encoding.split_whitespace().take_while(is_code).collect();
    let first_word = u32::from_str_radix(words.first()?, 16).ok()?;
    Some(Line {
        address: u64::from_str_radix(address.trim(), 16).ok()?,
        size: words.iter().map(|word| word.len() as u64 / 2).sum(),
        text: with_decimal_target(text.trim(), first_word as u16).into(),
    })
}

/// Decoders read a branch's last word as its distance, where LLVM prints a label if there is one.
fn with_decimal_target(text: &str, distance: u16) -> String {
    let mnemonic = text.split_whitespace().next().unwrap_or_default();
    let is_relative = match mnemonic {
        "s_cbranch_join" | "s_cbranch_g_fork" => false,
        _ => ["s_branch", "s_cbranch_", "s_call_", "s_subvector_loop_"]
            .iter()
            .any(|it| mnemonic.starts_with(it)),
    };
    match text.rsplit_once(' ') {
        Some((head, _)) if is_relative => format!("{head} {distance}"),
        _ => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_address_size_and_text() {
        for (line, expected) in [
            ("\ts_branch loop   // 000000001608: BF82FFFE <k+0x4>", (0x1608, 4, "s_branch 65534")),
            ("\ts_cbranch_join s4 // 10: BE802E04", (0x10, 4, "s_cbranch_join s4")),
            ("\ts_call_b64 s[0:1], a_branch // 10: BA800003", (0x10, 4, "s_call_b64 s[0:1], 3")),
            ("\tv_add_f32 v0, 0x1, v1// 20: 020002FF 00000001", (0x20, 8, "v_add_f32 v0, 0x1, v1")),
            ("\t.long 0xffffffff  // 30: FFFFFFFF ; Error: x", (0x30, 4, ".long 0xffffffff")),
        ] {
            let found = parse_line(line).unwrap();
            assert_eq!((found.address, found.size, &*found.text), expected);
        }
        assert_eq!(parse_line("0000000000001600 <kernel>:"), None);
        assert_eq!(parse_line("/a//10: BF82FFFE:\tfile format elf64-amdgpu"), None);
    }
}
