//! Figures as a sentence gives them. Whole numbers keep the code that rounds floats out of the wasm.

pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{} {}", grouped(count as u64), if count == 1 { one } else { many })
}

/// With as many decimals as the report gives.
pub fn dollars(amount: f64) -> String {
    let digits = if amount < 0.1 { 4 } else { 2 };
    let unit = 10_u64.pow(digits as u32);
    let units = (amount * unit as f64).round() as u64;
    format!("${}.{:0digits$}", grouped(units / unit), units % unit)
}

pub fn thousands(tokens: f64) -> String {
    format!("{}k", grouped((tokens / 1000.0).round() as u64))
}

pub fn percent(share: f64) -> String {
    format!("{}%", (share * 100.0).round() as u64)
}

/// How far `value` is from `base`, such as "-41%". Under 1% it has a decimal, so that a small rise shows.
pub fn change(value: f64, base: f64) -> String {
    let rise = if base > 0.0 { value / base - 1.0 } else { 0.0 };
    let sign = if rise > 0.0 { '+' } else { '-' };
    match (rise.abs() * 1000.0).round() as u64 {
        0 => "0%".into(),
        tenths @ 1..10 => format!("{sign}0.{tenths}%"),
        _ => format!("{sign}{}", percent(rise.abs())),
    }
}

/// "a, b and c".
pub fn listed(items: &[String]) -> String {
    match items {
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

fn grouped(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_read_as_in_the_tables() {
        assert_eq!([0.01234, 0.5, 1204.999].map(dollars), ["$0.0123", "$0.50", "$1,205.00"]);
        let changes = [59.0, 99.99, 100.4, 100.96, 203.0].map(|value| change(value, 100.0));
        assert_eq!(changes, ["-41%", "0%", "+0.4%", "+1%", "+103%"]);
        assert_eq!(change(1.0, 0.0), "0%");
        assert_eq!(counted(1_002_003, "batch", "batches"), "1,002,003 batches");
    }
}
