use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::path::PathBuf;

/// A temporary file without a name, so that even a killed process leaves nothing behind.
#[derive(Debug)]
pub(crate) struct UnnamedFile(File);

impl UnnamedFile {
    pub(crate) fn with(mut content: impl Read) -> io::Result<Self> {
        let mut file = tempfile::tempfile()?;
        io::copy(&mut content, &mut file)?;
        Ok(Self(file))
    }

    /// The only path by which the disassembler, which is another process, can open it.
    pub(crate) fn path(&self) -> PathBuf {
        format!("/proc/{}/fd/{}", std::process::id(), self.0.as_raw_fd()).into()
    }
}
