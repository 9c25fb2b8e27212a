use proptest::prelude::*;
use proptest::strategy::Union;
use rocprof_oracle_fuzz::{Case, Generator, Level};
use rocprof_oracle_records::Records;
use rocprof_oracle_sqtt::packet::{Field, Kind, Packet, Reader};
use rocprof_oracle_sqtt::{Architecture, Decoder, Profile, text};
use rocprof_oracle_testkit::seeded;

fn any_case() -> impl Strategy<Value = Case> {
    let of = |&architecture| {
        Level::ALL.iter().map(move |&level| Generator::new(architecture, level).strategy())
    };
    Union::new(Architecture::ALL.iter().flat_map(of))
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn every_profile_ends_every_case_with_a_status(case in any_case()) {
        for &profile in Profile::ALL {
            let mut records = Records::default();
            let result = Decoder::new(profile, &*case.listing).decode(&case.bytes, &mut records);
            prop_assert_eq!(records.status.map(|status| status.0 == 0), Some(result.is_ok()));
        }
    }

    #[test]
    fn a_case_survives_the_text_form(case in any_case()) {
        let assembled = text::assemble(&text::to_string(&case.bytes, &case.listing)).unwrap();
        prop_assert_eq!((&assembled.bytes, &assembled.listing), (&case.bytes, &*case.listing));
    }
}

#[test]
fn seed_and_number_decide_a_case() {
    for &level in Level::ALL {
        let bytes =
            |seed, number| Generator::new(Architecture::Gfx10, level).case(seed, number).bytes;
        assert_eq!(bytes(7, 3), bytes(7, 3));
        assert_ne!(bytes(7, 3), bytes(7, 4));
        assert_ne!(bytes(7, 3), bytes(8, 3));
    }
}

#[test]
fn executions_hold_what_no_public_capture_shows() {
    type Feature = (&'static str, fn(&Packet) -> bool);
    let everywhere: [Feature; 5] = [
        ("an indirect jump", |it| it.kind() == Kind::NewPc),
        ("shader data", |it| it.kind() == Kind::ShaderData),
        ("wave64", |it| it.get(Field::Count) == Some(64)),
        ("a context switch", |it| it.get(Field::Count) > Some(64)),
        ("a marker", |it| it.get(Field::Address) == Some(0xc342)),
    ];
    let gfx9: [Feature; 4] = [
        ("a trap", |it| it.get(Field::Op) == Some(29)),
        ("a replay", |it| it.get(Field::Op) == Some(24)),
        ("counters", |it| it.kind() == Kind::Perf),
        ("loss", |it| it.get(Field::Type) == Some(2)),
    ];
    let later: [Feature; 2] = [
        ("a trap", |it| it.get(Field::Op) == Some(6)),
        ("loss", |it| it.get(Field::Lost) == Some(1)),
    ];
    for &architecture in Architecture::ALL {
        let generator = Generator::new(architecture, Level::Executions);
        let mut packets = Vec::new();
        for case in (0..200).map(|number| generator.case(1, number)) {
            let reader = Reader::new(&case.bytes[..], Profile::default()).unwrap();
            packets.extend(reader.map(|located| located.unwrap().packet));
        }
        let own = if architecture == Architecture::Gfx9 { &gfx9[..] } else { &later };
        for (feature, shows) in everywhere.iter().chain(own) {
            assert!(packets.iter().any(shows), "{architecture} lacks {feature}");
        }
    }
}
