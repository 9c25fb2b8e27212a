//! Why a call's arguments may differ between two formats.

use super::{Difference, SINCE_7_0};
use crate::rules;

pub(crate) static STRING_ARGUMENTS: Difference = Difference::intended(
    "string-arguments",
    "each writer reads a C string from the program's memory at exit, so the values of a call that \
     takes one may differ",
)
.only_in(SINCE_7_0);

pub(crate) static INSTANT_ARGUMENTS: Difference = Difference::defect(
    "instant-arguments",
    "converted Perfetto draws a call that took no time as an instant, without its arguments",
    &rules::UPSTREAM_ZERO_LENGTH,
)
.only_in(SINCE_7_0);
