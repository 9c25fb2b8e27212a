//! Numbers as rocprofv3 writes them, and as spreadsheets write them back.

use crate::model::FaultKind;

/// Why a cell gives no number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BadNumber {
    NotANumber,
    NotWhole,
    Rounded,
    Ambiguous,
}

impl BadNumber {
    pub(super) fn fault(self) -> (FaultKind, &'static str) {
        match self {
            Self::NotANumber => (FaultKind::BadValue, "is not a number"),
            Self::NotWhole => (FaultKind::BadValue, "is not a whole number from 0 to 2^64-1"),
            Self::Rounded => (
                FaultKind::LostDigits,
                "has lost digits to scientific notation, as in a spreadsheet; use the original file",
            ),
            Self::Ambiguous => (
                FaultKind::LostDigits,
                "is ambiguous: its mark may separate thousands or decimals; use the original file",
            ),
        }
    }
}

const BLANKS: [char; 4] = [' ', '\u{a0}', '\u{202f}', '\''];

#[inline]
pub(super) fn integer(cell: &str) -> Result<u64, BadNumber> {
    cell.parse().or_else(|_| reformatted_integer(cell.trim()))
}

#[cold]
fn reformatted_integer(cell: &str) -> Result<u64, BadNumber> {
    if cell.ends_with("000") && is_ambiguous(cell) {
        return Err(BadNumber::Ambiguous);
    }
    // In a whole number, any mark before three digits separates thousands.
    if let Some(digits) = ungroup(cell) {
        return digits.parse().map_err(|_| BadNumber::NotWhole);
    }
    let plain = with_point(cell).ok_or(BadNumber::NotANumber)?;
    plain.parse::<f64>().map_err(|_| BadNumber::NotANumber)?;
    let (mantissa, exponent) = plain.split_once(['e', 'E']).unwrap_or((&plain, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let exponent = exponent.parse().map_err(|_| BadNumber::NotWhole)?;
    let (moved, rest) = fraction.split_at_checked(exponent).ok_or(BadNumber::Rounded)?;
    if rest.bytes().any(|digit| digit != b'0') {
        return Err(BadNumber::NotWhole);
    }
    format!("{whole}{moved}").parse().map_err(|_| BadNumber::NotWhole)
}

/// `separator` is the file's: where it is not a comma, decimal commas are the rule.
#[inline]
pub(super) fn real(cell: &str, separator: u8) -> Result<f64, BadNumber> {
    cell.parse().or_else(|_| {
        let cell = cell.trim();
        if separator == b',' && cell.contains(',') && is_ambiguous(cell) {
            return Err(BadNumber::Ambiguous);
        }
        with_point(cell).and_then(|plain| plain.parse().ok()).ok_or(BadNumber::NotANumber)
    })
}

/// Whether it is like `1.234` or `1,234`.
fn is_ambiguous(cell: &str) -> bool {
    cell.matches(['.', ',']).count() == 1 && !cell.contains(BLANKS) && ungroup(cell).is_some()
}

/// The digits of a whole number, which may be in groups of three with one kind of mark between.
fn ungroup(text: &str) -> Option<String> {
    let Some(mark) = text.chars().find(|letter| !letter.is_ascii_digit()) else {
        return (!text.is_empty()).then(|| text.to_owned());
    };
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let (first, rest) = text.split_once(mark)?;
    let is_grouped = (BLANKS.contains(&mark) || mark == '.' || mark == ',')
        && (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && rest.split(mark).all(|group| group.len() == 3 && is_digits(group));
    is_grouped.then(|| text.replace(mark, ""))
}

/// `cell` without grouping, and with a point for its decimal mark.
fn with_point(cell: &str) -> Option<String> {
    let last_mark = cell.rfind(['.', ',']);
    match last_mark.filter(|&index| !cell[..index].contains(&cell[index..=index])) {
        Some(index) => {
            let whole = ungroup(&cell[..index]).unwrap_or_else(|| cell[..index].to_owned());
            Some(format!("{whole}.{}", &cell[index + 1..]))
        }
        None if last_mark.is_some() => ungroup(cell),
        None => Some(ungroup(cell).unwrap_or_else(|| cell.to_owned())),
    }
}

/// Notices times that a spreadsheet has cut to its 15 significant digits.
#[derive(Default)]
pub(super) struct Precision {
    long: u64,
    cut: u64,
}

impl Precision {
    const DIGITS: u32 = 15;
    /// So many end in zero by chance once in a million files.
    const ENOUGH: u64 = 6;

    #[inline]
    pub(super) fn observe(&mut self, time: u64) {
        if time >= 10_u64.pow(Self::DIGITS) {
            self.long += 1;
            self.cut +=
                u64::from(time.is_multiple_of(10_u64.pow(time.ilog10() + 1 - Self::DIGITS)));
        }
    }

    pub(super) fn is_lost(&self) -> bool {
        self.long >= Self::ENOUGH && self.cut == self.long
    }
}

#[cfg(test)]
mod tests {
    use super::BadNumber::{Ambiguous, NotANumber, NotWhole, Rounded};
    use super::*;

    #[test]
    fn an_integer_is_exact_or_refused() {
        for (cell, expected) in [
            ("18446744073709551615", Ok(u64::MAX)),
            (" 12 ", Ok(12)),
            ("12.0", Ok(12)),
            ("12,00", Ok(12)),
            ("1,234", Ok(1234)),
            ("63.855.988.166.121", Ok(63_855_988_166_121)),
            ("1\u{a0}234\u{a0}567", Ok(1_234_567)),
            ("1,234.00", Ok(1234)),
            ("6.3855988166121E+13", Ok(63_855_988_166_121)),
            ("6.3856E+13", Err(Rounded)),
            ("6,39E+13", Err(Rounded)),
            ("1.000", Err(Ambiguous)),
            ("12.5", Err(NotWhole)),
            ("-1", Err(NotWhole)),
            ("18446744073709551616", Err(NotWhole)),
            ("n/a", Err(NotANumber)),
        ] {
            assert_eq!(integer(cell), expected, "{cell}");
        }
    }

    #[test]
    fn a_real_may_have_either_decimal_mark() {
        for (cell, separator, expected) in [
            ("0.00000000e+00", b',', Ok(0.0)),
            ("12,5", b',', Ok(12.5)),
            ("-1,5E-01", b';', Ok(-0.15)),
            ("1.234,5", b';', Ok(1234.5)),
            ("1,234,567", b',', Ok(1_234_567.0)),
            ("1,234", b';', Ok(1.234)),
            ("1,234", b',', Err(Ambiguous)),
            ("#DIV/0!", b',', Err(NotANumber)),
        ] {
            assert_eq!(real(cell, separator), expected, "{cell}");
        }
    }
}
