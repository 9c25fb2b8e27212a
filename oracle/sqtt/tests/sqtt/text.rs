//! Packets as text.

use proptest::prelude::*;
use rocprof_oracle_records::Listing;
use rocprof_oracle_sqtt::text::{assemble, to_string};

use crate::any_trace;

proptest! {
    #![proptest_config(rocprof_oracle_testkit::seeded(2000))]

    #[test]
    fn any_bytes_come_back(bytes in any_trace(200)) {
        let text = to_string(&bytes, &Listing::default());
        prop_assert_eq!(assemble(&text).unwrap().bytes, bytes, "{}", text);
    }
}

#[test]
fn a_dump_shows_offsets_times_and_what_is_cut_off() {
    let source = "# A comment\r\nsqtt 1 gfx11\r\ncode 2 16 4 s_nop 0\r\nheader version=3\r\n\
                  valu delta=3 slot=0b101\r\ntime delta=1\r\nnop repeat=4\r\nraw 94f\r\n";
    let trace = assemble(source).unwrap();
    assert_eq!(
        to_string(&trace.bytes, &trace.listing),
        "sqtt 1 gfx11\n\
         code 2 16 4 s_nop 0\n\
         @0 t=0 header version=3\n\
         @8 t=3 valu delta=3 slot=5\n\
         @9.5 t=8 time delta=1\n\
         @10.5 t=8 nop repeat=4\n\
         @12.5 t=12 raw 94f  # cut off: reg delta=4 pipe=2 me=3 unnamed=0x800\n"
    );
}

#[test]
fn a_fault_is_named_with_its_line() {
    for (text, message) in [
        ("", "line 1: expected a first line such as `sqtt 1 gfx12`"),
        ("sqtt 2 gfx12", "line 1: this is version 2 of the form; 1 can be read"),
        ("sqtt 1 gfx8", "line 1: unknown architecture \"gfx8\""),
        ("sqtt 1 gfx9\nvalu", "line 2: unknown packet \"valu\""),
        ("sqtt 1 gfx12\nvalu slots=1", "line 2: unknown field \"slots\""),
        ("sqtt 1 gfx12\nvalu delta=8", "line 2: `delta` holds at most 7, not 8"),
        ("sqtt 1 gfx12\nvalu slot=1 slot=2", "line 2: `slot` is given twice"),
        ("sqtt 1 gfx12\nvalu slot", "line 2: expected name=number, found `slot`"),
        ("sqtt 1 gfx12\nvalu unnamed=1", "line 2: `unnamed` may set only bits 0x0"),
        ("sqtt 1 gfx12\nraw 0g", "line 2: 'g' is not a hex digit"),
        ("sqtt 1 gfx12\nnop repeat=99999999999", "line 2: the trace would pass the limit"),
        ("sqtt 1 unknown\nnop", "line 2: without an architecture only `raw` lines"),
    ] {
        let error = assemble(text).unwrap_err().to_string();
        assert!(error.starts_with(message), "{text:?}: {error}");
    }
}
