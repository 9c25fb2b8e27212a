use super::{Expression, Operator, Reduction, Step};

/// What is known of a counter in one dispatch.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Values {
    /// One value for each hardware instance.
    Instances(Vec<f64>),
    /// Only the sum over the instances, as in CSV.
    Sum(f64),
}

impl Values {
    pub(crate) fn one(value: f64) -> Self {
        Self::Instances(vec![value])
    }

    pub(crate) fn sum(&self) -> f64 {
        match self {
            Self::Instances(values) => values.iter().sum(),
            Self::Sum(sum) => *sum,
        }
    }

    fn reduce(&self, reduction: Reduction) -> Option<f64> {
        match (reduction, self) {
            (Reduction::Sum, _) => Some(self.sum()),
            (_, Self::Sum(_)) => None,
            (Reduction::Average, Self::Instances(all)) => Some(self.sum() / all.len() as f64),
            (Reduction::Minimum, Self::Instances(all)) => all.iter().copied().reduce(f64::min),
            (Reduction::Maximum, Self::Instances(all)) => all.iter().copied().reduce(f64::max),
        }
    }

    /// Works instance by instance; a single value meets every instance of the other side.
    fn combine(&self, operator: Operator, right: &Self) -> Option<Self> {
        let (Self::Instances(left), Self::Instances(right)) = (self, right) else { return None };
        let count = match (left.len(), right.len()) {
            (1, count) | (count, 1) => count,
            (count, other) => (count == other).then_some(count)?,
        };
        let pairs = left.iter().cycle().zip(right.iter().cycle()).take(count);
        Some(Self::Instances(pairs.map(|(&a, &b)| operator.apply(a, b)).collect()))
    }
}

impl Operator {
    fn apply(self, left: f64, right: f64) -> f64 {
        match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            // The profiler defines it so.
            Self::Divide if right == 0.0 => 0.0,
            Self::Divide => left / right,
        }
    }
}

impl Expression {
    /// The value, or `None` if `input` lacks a counter or the files do not hold enough of it.
    pub(crate) fn evaluate(&self, mut input: impl FnMut(&str) -> Option<Values>) -> Option<Values> {
        let mut stack: Vec<Values> = Vec::new();
        for step in &self.0 {
            let value = match step {
                Step::Number(number) => Values::one(*number),
                Step::Counter(name) => input(name)?,
                Step::Reduce(reduction) => Values::one(stack.pop()?.reduce(*reduction)?),
                Step::Arithmetic(operator) => {
                    let right = stack.pop()?;
                    stack.pop()?.combine(*operator, &right)?
                }
                // No format says which instance a value belongs to.
                Step::Accumulated(_) | Step::ByDimension => return None,
            };
            stack.push(value);
        }
        stack.pop()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(text: &str) -> Option<f64> {
        let input = |name: &str| match name {
            "A" => Some(Values::Instances(vec![1.0, 2.0, 6.0])),
            "SUMMED" => Some(Values::Sum(9.0)),
            _ => None,
        };
        text.parse::<Expression>().unwrap().evaluate(input).map(|values| values.sum())
    }

    #[test]
    fn arithmetic_binds_as_usual_and_from_the_left() {
        assert_eq!(value("20-4-2*3/2"), Some(13.0));
        assert_eq!(value("(20-4)/2/4"), Some(2.0));
        assert_eq!(value("7/0"), Some(0.0));
    }

    #[test]
    fn reductions_and_arithmetic_see_each_instance() {
        let all = ["sum", "avr", "min", "max"].map(|how| value(&format!("reduce(A,{how})")));
        assert_eq!(all, [9.0, 3.0, 1.0, 6.0].map(Some));
        assert_eq!(value("reduce(10-A*A,min)"), Some(-26.0));
    }

    #[test]
    fn what_the_files_cannot_give_is_not_guessed() {
        assert_eq!(value("reduce(SUMMED,sum)"), Some(9.0));
        for text in ["reduce(SUMMED,max)", "SUMMED+1", "MISSING", "accumulate(A,LOW_RES)"] {
            assert_eq!(value(text), None, "{text}");
        }
    }
}
