//! Records as JSON lines, one record a line.
//!
//! The fields that only 0.2 fills are left out when they are zero, so that the same trace gives
//! the same lines with every release that agrees on it.

mod line;

use std::io::{self, BufRead, Read, Write};

use crate::{Batch, Sink};
use line::Line;

/// A line holds a whole wave, which can have tens of millions of instructions.
const MAX_LINE_BYTES: u64 = 2 << 30;

/// A sink that writes JSON lines. It keeps the first write error for [`finish`](Self::finish).
pub struct Writer<W> {
    out: W,
    result: io::Result<()>,
}

impl<W: Write> Writer<W> {
    /// Writes to `out`, which should be buffered.
    pub fn new(out: W) -> Self {
        Self { out, result: Ok(()) }
    }

    /// Flushes, and returns the output or the first error.
    pub fn finish(mut self) -> io::Result<W> {
        self.result?;
        self.out.flush()?;
        Ok(self.out)
    }
}

impl<W: Write> Sink for Writer<W> {
    fn accept(&mut self, batch: Batch<'_>) {
        if self.result.is_ok() {
            self.result = line::for_each(batch, |line| {
                serde_json::to_writer(&mut self.out, &line)?;
                self.out.write_all(b"\n")
            });
        }
    }
}

/// Why JSON lines could not be read.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
#[non_exhaustive]
pub struct ReadError {
    /// The line, from 1.
    pub line: u64,
    /// What is wrong with it.
    pub cause: String,
}

/// Delivers the record of each line to `sink`. Blank lines and unknown keys are passed over.
pub fn read(mut input: impl BufRead, sink: &mut dyn Sink) -> Result<(), ReadError> {
    let mut text = Vec::new();
    for line in 1.. {
        let at_line = |cause: String| ReadError { line, cause };
        text.clear();
        let length = input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut text);
        match length.map_err(|error| at_line(error.to_string()))? as u64 {
            0 => break,
            MAX_LINE_BYTES => return Err(at_line(format!("longer than {MAX_LINE_BYTES} bytes"))),
            _ if text.trim_ascii().is_empty() => {}
            _ => Line::parse(&text).map_err(at_line)?.deliver(sink),
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Records;

    const LINES: &str = r#"{"record":"gfxip","major":12}
{"record":"wave","cu":128,"simd":1,"wave_id":2,"contexts":0,"begin_time":5,"end_time":9,"timeline":[[1,4]],"instructions":[[6,6,1,2,3,4096]],"workgroup":7}
{"record":"occupancy","time":5,"cu":128,"simd":1,"wave_id":2,"start":1,"pc":[3,4096]}
{"record":"occupancy","time":9,"cu":0,"simd":0,"wave_id":0,"start":0,"pc":[0,0],"me":1,"is_ext":1}
{"record":"realtime","shader_clock":3,"realtime_clock":18446744073709551615}
{"record":"shaderdata","time":7,"cu":1,"simd":2,"wave_id":3,"flags":1,"value":9}
{"record":"other_simd","time":8,"cycles":2,"wgp":0,"category":99}
{"record":"perf_event","time":-4,"cu":4,"bank":1,"events":[1,2,3,4]}
{"record":"event","time":1,"kind":7,"me":1,"pipe":2,"flags":1,"payload":3,"byte_offset":0}
{"record":"dispatch","time":1,"me":0,"pipe":0,"user_sgprs":2,"flags":8,"vgprs":16,"sgprs":128,"lds_size":512,"thread_dims":[64,1,1],"packet_address":0,"byte_offset":0,"entry":[3,4096]}
{"record":"info","code":2}
{"record":"rt_frequency","hz":100000000}
{"record":"unknown","record_type":40,"count":2}
{"record":"status","code":0}
"#;

    #[test]
    fn every_record_type_reads_and_writes_back() {
        let mut records = Records::default();
        read(LINES.as_bytes(), &mut records).unwrap();
        assert_eq!(records.waves[0].instructions[0].pc, crate::Pc::new(3, 4096));
        let mut writer = Writer::new(Vec::new());
        records.replay(&mut writer);
        assert_eq!(String::from_utf8(writer.finish().unwrap()).unwrap(), LINES);
    }

    #[test]
    fn a_fault_is_reported_with_its_line() {
        for (from, to, message) in [
            ("\"major\":12", "\"minor\":12", "line 1: missing field `major`"),
            ("[6,6,1,2,", "[6,6,16777216,2,", "line 2: a stall of 16777216 does not fit 24 bits"),
            ("\"start\":1", "\"start\":2", "line 3: expected 0 or 1, found 2"),
        ] {
            let error = read(LINES.replace(from, to).as_bytes(), &mut Records::default());
            let error = error.unwrap_err().to_string();
            assert!(error.starts_with(message), "{error}");
        }
    }
}
