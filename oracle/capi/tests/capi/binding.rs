//! The project's own binding of AMD's interface, against the library.

use rocprof_oracle_native::Library;
use rocprof_oracle_records::{Info, NoIsa, Records, Status};
use rocprof_oracle_sqtt::Decoder;

use crate::{DEFAULT, generated, library, lines};

fn load() -> Library {
    Library::load(&library()).unwrap()
}

#[test]
fn it_says_what_it_is() {
    let library = load();
    let identity = format!("rocprof-oracle {} profile 0.1.6", env!("CARGO_PKG_VERSION"));
    assert_eq!(library.oracle_identity(), Some(identity));
    assert_eq!(library.version().unwrap().to_string(), "0.1.6");
    assert!(library.info_string(Info::DATA_LOST).unwrap().starts_with("Data Lost"));
    assert!(library.status_string(Status::NOT_IMPLEMENTED).unwrap().ends_with("NOT_IMPLEMENTED"));
}

#[test]
fn handles_on_several_threads_give_the_decoders_records() {
    let (library, cases) = (load(), generated(3));
    let check_all = || {
        let mut handle = library.create_handle().unwrap();
        for case in &cases {
            let isa = &*case.listing;
            let mut decoder =
                Decoder::with_behaviours(DEFAULT.parse().unwrap(), isa).in_native_batches();
            let wanted = lines(|sink| _ = decoder.decode(&case.bytes, sink));
            assert_eq!(lines(|sink| _ = handle.parse(&case.bytes, Some(isa), sink)), wanted);
            assert_eq!(
                lines(|sink| _ = handle.parse_chunks([&case.bytes], Some(isa), sink)),
                wanted
            );
        }
    };
    std::thread::scope(|scope| _ = [scope.spawn(check_all), scope.spawn(check_all)]);
}

#[test]
fn with_no_callback_and_no_code_object_waves_come_without_pcs() {
    let (library, case) = (load(), generated(1).remove(0));
    let got = lines(|sink| _ = library.create_handle().unwrap().parse(&case.bytes, None, sink));
    let mut decoder =
        Decoder::with_behaviours(DEFAULT.parse().unwrap(), &NoIsa).in_native_batches();
    assert_eq!(got, lines(|sink| _ = decoder.decode(&case.bytes, sink)));
    assert!(got.contains("\"wave\""));
}

#[test]
fn no_data_succeeds_and_foreign_data_does_not() {
    let status = |trace: &[u8]| load().parse(trace, &NoIsa, &mut Records::default());
    assert_eq!([status(&[]), status(&[0xff; 64])], [Status::SUCCESS, Status::INVALID_SHADER_DATA]);
}

#[test]
fn it_stays_in_memory_for_the_threads_that_called_it() {
    drop(load());
    let mapped = std::fs::read_to_string("/proc/self/maps").unwrap();
    assert!(mapped.contains("librocprof_oracle_capi.so"));
}
