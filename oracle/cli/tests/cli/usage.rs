//! The command line itself.

use crate::support::{Printed, assert_contains, oracle};

#[test]
fn an_unknown_flag_is_status_2() {
    let refusal = oracle(["check", "--stict"]).assert().code(2);
    assert_contains(&refusal.err(), "--stict");
}
