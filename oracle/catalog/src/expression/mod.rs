//! The language of derived counters: arithmetic, `reduce`, `select` and `accumulate`.

mod evaluate;
mod parse;

pub(crate) use evaluate::Values;

/// An expression in postfix order, so that a long sum needs no recursion.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Expression(Vec<Step>);

#[derive(Clone, Debug, PartialEq)]
enum Step {
    Number(f64),
    Counter(String),
    /// A counter that the hardware integrates over time, which its plain value does not give.
    Accumulated(String),
    Arithmetic(Operator),
    Reduce(Reduction),
    /// A `select`, or a `reduce` along named dimensions.
    ByDimension,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reduction {
    Sum,
    Average,
    Minimum,
    Maximum,
}

impl Expression {
    /// The counters and constants that it reads.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|step| match step {
            Step::Counter(name) | Step::Accumulated(name) => Some(name.as_str()),
            _ => None,
        })
    }
}
