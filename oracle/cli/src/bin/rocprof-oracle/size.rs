//! Amounts of memory or disk, as flags give them.

/// A smaller number without a unit was surely not meant as bytes.
const MIN_PLAIN_BYTES: u64 = 1 << 16;

/// Bytes, from text such as `512M`, `1.5GiB` or `2 gb`. Every unit is a power of 1024.
pub(crate) fn parse_size(text: &str) -> Result<u64, &'static str> {
    const EXPECTED: &str = "expected a size with a unit, such as 512MiB or 2G";
    let least = if text.ends_with(char::is_alphabetic) { 1 } else { MIN_PLAIN_BYTES };
    let bytes = parse_size::Config::new().with_binary().parse_size(text);
    bytes.ok().filter(|&bytes| bytes >= least).ok_or(EXPECTED)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_are_binary_and_a_forgotten_one_is_refused() {
        assert_eq!(parse_size("1.5GiB"), Ok(3 << 29));
        assert_eq!(parse_size("64 mb"), Ok(64 << 20));
        assert_eq!(parse_size("1048576"), Ok(1 << 20));
        for refused in ["512", "0G", "-1G", "G", "1 parsec", "nan", ""] {
            assert!(parse_size(refused).is_err(), "{refused}");
        }
    }
}
