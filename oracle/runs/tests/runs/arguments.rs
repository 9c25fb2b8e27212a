//! The arguments of calls.

use rocprof_oracle_formats::{Argument, Category, Event, Format};
use rocprof_oracle_runs::rules;

use crate::lab::{Lab, plain_sample, remove};
use crate::protobuf::edit_slices;

/// Gives each HIP call one argument, of this type.
fn with_argument(type_name: &str, value: &str) -> impl FnOnce(&mut Vec<Event>) {
    let mut argument = Argument::default();
    (argument.name, argument.type_name, argument.value) =
        ("size".into(), type_name.into(), value.into());
    move |events| {
        let calls = events.iter_mut().filter(|event| event.category == Category::HipApi);
        calls.for_each(|call| call.arguments = vec![argument.clone()]);
    }
}

fn lab() -> Lab {
    let lab = Lab::of(plain_sample(), &[Format::Json, Format::Rocpd, Format::Perfetto]);
    lab.rewrite(&[Format::Json], with_argument("m", "64"));
    lab.rewrite(&[Format::Rocpd], with_argument("unsigned long", "64"));
    lab.verdict().assert_clean();
    lab
}

#[test]
fn a_wrong_lost_or_repeated_argument_fails() {
    for (sql, words) in [
        ("UPDATE rocpd_arg@ SET value = '65' WHERE id = 2", r#"json has "64"; rocpd has "65""#),
        ("UPDATE rocpd_arg@ SET name = 'n' WHERE id = 2", "rocpd has none"),
        ("UPDATE rocpd_arg@ SET type = 'int' WHERE id = 2", r#"rocpd has ("int")"#),
        ("DELETE FROM rocpd_arg@ WHERE id = 2", "rocpd differs from json in the arguments of 1 "),
        ("DELETE FROM rocpd_arg@", "rocpd has none"),
        (
            "INSERT INTO rocpd_arg@ (event_id, position, type, name, value) \
             SELECT event_id, position, type, name, value FROM rocpd_arg@ WHERE id = 2",
            r#"rocpd has "64" and "64""#,
        ),
    ] {
        lab().sql(sql).verdict().assert_trips(&rules::ARGUMENTS, &[words]);
    }
}

#[test]
fn perfetto_may_have_no_arguments_but_not_just_some() {
    let lab = lab();
    edit_slices(&lab, "hip_api", |index, slice| {
        if index > 0 {
            slice.add_argument("size", "64");
        }
    });
    let words = ["perfetto is the odd one out", "1 hip_api call", "perfetto has none"];
    lab.verdict().assert_trips(&rules::ARGUMENTS, &words);
    lab.rewrite(&[Format::Perfetto], |_| {});
    edit_slices(&lab, "hip_api", |_, slice| slice.add_argument("size", "64"));
    lab.verdict().assert_clean();
}

#[test]
fn an_annotation_of_a_later_release_is_no_argument_and_hides_no_wrong_one() {
    let lab = lab();
    edit_slices(&lab, "hip_api", |_, slice| slice.add_argument("next_year", "text"));
    lab.verdict().assert_clean();
    lab.verdict().assert_trips(&rules::UNKNOWN, &["only perfetto has", "next_year"]);
    edit_slices(&lab, "hip_api", |index, slice| {
        slice.add_argument("size", if index == 5 { "65" } else { "64" });
    });
    lab.verdict().assert_trips(&rules::ARGUMENTS, &["1 hip_api call", r#"perfetto has "65""#]);
}

#[test]
fn the_text_behind_a_pointer_may_change_between_two_writers() {
    let lab = lab();
    lab.rewrite(&[Format::Json], with_argument("Pc", "gfx942"));
    lab.rewrite(&[Format::Rocpd], with_argument("char*", "overwritten"));
    lab.verdict().assert_clean();
}

#[test]
fn a_lost_call_is_not_reported_again_for_its_arguments() {
    let lab = lab();
    lab.rewrite(&[Format::Json], |events| {
        with_argument("m", "64")(events);
        remove(events, "hipMalloc");
    });
    let verdict = lab.verdict();
    verdict.assert_trips(&rules::COUNT, &["hipMalloc"]);
    assert!(verdict.findings.iter().all(|finding| finding.rule != rules::ARGUMENTS.id));
}
