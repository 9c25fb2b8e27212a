//! What can be wrong with a case.

/// A way in which one decoder's records are wrong in themselves.
#[derive(Clone, Debug)]
pub(crate) struct Breach {
    /// The part of the signature that tells it from others.
    pub(crate) what: &'static str,
    pub(crate) message: String,
}

impl Breach {
    pub(crate) fn new(what: &'static str, message: String) -> Self {
        Self { what, message }
    }
}
