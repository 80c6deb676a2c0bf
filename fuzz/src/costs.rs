//! Amounts of money, and prices.

use providers::Price;
use transcript::Dollars;

pub fn check(text: &str) {
    _ = text.parse::<Price>();
    let Ok(amount) = text.parse::<Dollars>() else { return };
    assert!(amount > Dollars::default());
    assert!(amount.to_string().parse::<Dollars>().is_ok(), "{amount} looks like nothing");
    let stored: Dollars = serde_json::from_value(serde_json::json!(amount)).unwrap();
    assert!((f64::from(stored) / f64::from(amount) - 1.0).abs() < 1e-12);
}
