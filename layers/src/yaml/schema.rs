//! What an unquoted scalar means.

use crate::{Dialect, Value};

/// The null, boolean or number that `text` spells, if any.
pub fn resolve(text: &str, dialect: Dialect) -> Option<Value> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Some(Value::Null),
        "true" | "True" | "TRUE" => Some(Value::Bool(true)),
        "false" | "False" | "FALSE" => Some(Value::Bool(false)),
        _ if text.starts_with(|c| matches!(c, '0'..='9' | '+' | '-' | '.')) => {
            integer(text, dialect).or_else(|| float(text, dialect)).map(Value::Number)
        }
        _ => None,
    }
}

fn split_sign(text: &str) -> (f64, &str) {
    (if text.starts_with('-') { -1.0 } else { 1.0 }, text.strip_prefix(['-', '+']).unwrap_or(text))
}

pub fn integer(text: &str, dialect: Dialect) -> Option<f64> {
    let (sign, unsigned) = split_sign(text);
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0b", digits)) => (2, digits),
        Some(("0o", digits)) => (8, digits),
        Some(("0x", digits)) => (16, digits),
        _ => (10, unsigned),
    };
    let outside_core = radix == 2 || (radix != 10 && unsigned != text);
    if digits.is_empty()
        || !digits.chars().all(|c| c.is_digit(radix))
        || (dialect.core_schema && outside_core)
    {
        return None;
    }
    let magnitude = if radix == 10 {
        digits.parse().ok()?
    } else {
        // 32 digits fit in 128 bits, and the rest of a longer hex number is below a double's precision.
        let digits = digits.trim_start_matches('0');
        let fitting = 128 / radix.ilog2() as usize;
        let (high, low) = digits.split_at(digits.len().min(fitting));
        u128::from_str_radix(high, radix).unwrap_or(0) as f64 * f64::from(radix).powf(low.len() as f64)
    };
    magnitude.is_finite().then_some(if unsigned == "0" { 0.0 } else { sign * magnitude })
}

pub fn float(text: &str, dialect: Dialect) -> Option<f64> {
    let (sign, unsigned) = split_sign(text);
    let is_signed = unsigned != text;
    match unsigned {
        ".inf" | ".Inf" | ".INF" => Some(sign * f64::INFINITY),
        ".nan" | ".NaN" | ".NAN" if !is_signed => Some(f64::NAN),
        _ if is_signed && unsigned.starts_with('.') && !dialect.core_schema => None,
        _ => text.parse().ok().filter(|number: &f64| number.is_finite()),
    }
}

pub fn number_text(number: f64) -> String {
    let mut buffer = ryu_js::Buffer::new();
    match buffer.format(number) {
        "NaN" => ".nan".into(),
        "Infinity" => ".inf".into(),
        "-Infinity" => "-.inf".into(),
        "0" if number.is_sign_negative() => "-0.0".into(),
        text if number.fract() != 0.0 && !text.contains('.') => text.replace('e', ".e"),
        text => text.into(),
    }
}
