use std::str::FromStr;

use super::{Expression, Operator, Reduction, Step};

/// ROCm's own expressions nest 5 deep.
const MAX_NESTING: usize = 64;

/// From the loosest binding to the tightest.
const PRECEDENCE: [[(char, Operator); 2]; 2] = [
    [('+', Operator::Add), ('-', Operator::Subtract)],
    [('*', Operator::Multiply), ('/', Operator::Divide)],
];

impl FromStr for Expression {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let code = text.split("//").next().unwrap_or_default();
        let mut parser = Parser { rest: code, steps: Vec::new(), nesting: 0 };
        let outcome = parser.expression().and_then(|()| match parser.rest.trim() {
            "" => Ok(()),
            _ => Err("expected an operator".to_owned()),
        });
        let column = code[..code.len() - parser.rest.trim_start().len()].chars().count() + 1;
        outcome.map(|()| Self(parser.steps)).map_err(|cause| format!("{cause} at column {column}"))
    }
}

struct Parser<'a> {
    rest: &'a str,
    steps: Vec<Step>,
    nesting: usize,
}

impl<'a> Parser<'a> {
    fn expression(&mut self) -> Result<(), String> {
        if self.nesting == MAX_NESTING {
            return Err(format!("nested deeper than the limit of {MAX_NESTING}"));
        }
        self.nesting += 1;
        self.operations(&PRECEDENCE)?;
        self.nesting -= 1;
        Ok(())
    }

    fn operations(&mut self, levels: &[[(char, Operator); 2]]) -> Result<(), String> {
        let [operators, tighter @ ..] = levels else { return self.operand() };
        self.operations(tighter)?;
        while let Some(&(_, operator)) = operators.iter().find(|(symbol, _)| self.eat(*symbol)) {
            self.operations(tighter)?;
            self.steps.push(Step::Arithmetic(operator));
        }
        Ok(())
    }

    fn operand(&mut self) -> Result<(), String> {
        if self.eat('(') {
            self.expression()?;
            return self.expect(')');
        }
        let step = if self.rest.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
            Step::Number(self.number()?)
        } else {
            match self.name("a counter or a number")? {
                "reduce" => self.call(Self::reduce)?,
                "select" => self.call(Self::select)?,
                "accumulate" => self.call(Self::accumulate)?,
                name => Step::Counter(name.to_owned()),
            }
        };
        self.steps.push(step);
        Ok(())
    }

    fn call(&mut self, arguments: fn(&mut Self) -> Result<Step, String>) -> Result<Step, String> {
        self.expect('(')?;
        let step = arguments(self)?;
        self.expect(')').map(|()| step)
    }

    /// `EXPRESSION, OPERATION` or `EXPRESSION, OPERATION, [DIMENSION, ...]`
    fn reduce(&mut self) -> Result<Step, String> {
        self.expression()?;
        self.expect(',')?;
        let reduction = match self.name("sum, avr, min or max")? {
            "sum" => Reduction::Sum,
            "avr" => Reduction::Average,
            "min" => Reduction::Minimum,
            "max" => Reduction::Maximum,
            other => return Err(format!("`{other}` is not sum, avr, min or max")),
        };
        if !self.eat(',') {
            return Ok(Step::Reduce(reduction));
        }
        self.list(|parser| parser.name("a dimension").map(drop))?;
        Ok(Step::ByDimension)
    }

    /// `EXPRESSION, [DIMENSION=[0, 2:3], ...]`
    fn select(&mut self) -> Result<Step, String> {
        self.expression()?;
        self.expect(',')?;
        self.list(|parser| {
            parser.name("a dimension")?;
            parser.expect('=')?;
            parser.list(|parser| {
                parser.number()?;
                if parser.eat(':') { parser.number().map(drop) } else { Ok(()) }
            })
        })?;
        Ok(Step::ByDimension)
    }

    /// `COUNTER, RESOLUTION`
    fn accumulate(&mut self) -> Result<Step, String> {
        let counter = self.name("a counter")?.to_owned();
        self.expect(',')?;
        match self.name("NONE, LOW_RES or HIGH_RES")? {
            "NONE" | "LOW_RES" | "HIGH_RES" => Ok(Step::Accumulated(counter)),
            other => Err(format!("`{other}` is not NONE, LOW_RES or HIGH_RES")),
        }
    }

    fn list(&mut self, item: fn(&mut Self) -> Result<(), String>) -> Result<(), String> {
        self.expect('[')?;
        item(self)?;
        while self.eat(',') {
            item(self)?;
        }
        self.expect(']')
    }

    fn name(&mut self, wanted: &str) -> Result<&'a str, String> {
        match self.take(|_, c| c.is_ascii_alphanumeric() || c == '_') {
            "" => Err(format!("expected {wanted}")),
            name => Ok(name),
        }
    }

    fn number(&mut self) -> Result<f64, String> {
        let text = self.take(|before, c| {
            c.is_ascii_digit()
                || ".eE".contains(c)
                || ("+-".contains(c) && before.ends_with(['e', 'E']))
        });
        text.parse().map_err(|_| "expected a number".to_owned())
    }

    /// Takes characters while `belongs`, which also sees those already taken.
    fn take(&mut self, belongs: impl Fn(&str, char) -> bool) -> &'a str {
        let text = self.rest.trim_start();
        let end = text.char_indices().find(|&(at, c)| !belongs(&text[..at], c));
        let (taken, rest) = text.split_at(end.map_or(text.len(), |(at, _)| at));
        self.rest = rest;
        taken
    }

    fn eat(&mut self, symbol: char) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, symbol: char) -> Result<(), String> {
        if self.eat(symbol) { Ok(()) } else { Err(format!("expected `{symbol}`")) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn inputs(text: &str) -> Vec<String> {
        text.parse::<Expression>().unwrap().inputs().map(str::to_owned).collect()
    }

    #[test]
    fn operations_and_dimensions_are_not_inputs() {
        assert_eq!(inputs("1.5e-3*reduce(accumulate(A, HIGH_RES),sum)/b_2 // C"), ["A", "b_2"]);
        assert_eq!(inputs("reduce(A+B, max, [DIMENSION_XCC, DIMENSION_WGP])"), ["A", "B"]);
        assert_eq!(inputs("select(A, [DIMENSION_XCC=[0], DIMENSION_WGP=[0,2:3]])"), ["A"]);
    }

    #[test]
    fn an_error_says_what_was_expected_and_where() {
        let error = |text: &str| text.parse::<Expression>().unwrap_err();
        assert_eq!(error(""), "expected a counter or a number at column 1");
        assert_eq!(error("(A+B"), "expected `)` at column 5");
        assert_eq!(error("A B"), "expected an operator at column 3");
        assert_eq!(error("reduce(A,avg)"), "`avg` is not sum, avr, min or max at column 13");
        assert!(error(&"(".repeat(100_000)).starts_with("nested deeper than the limit of 64"));
    }
}
