//! Compares our reading of inputs with tables that the Go program wrote.
//!
//! Run with `CHATCLI_FIXTURES=FOLDER cargo test --test compat -- --ignored`.
#![cfg(test)]

mod durations;
mod matchers;
mod park_arguments;
mod rules;
mod sessions;
mod snapshots;
mod times;

use std::{env, fmt::Debug, fs, path::PathBuf};

use serde_json::Value;

/// The path of a fixture.
fn fixture(name: &str) -> PathBuf {
    let folder = env::var_os("CHATCLI_FIXTURES")
        .expect("set CHATCLI_FIXTURES to the folder of the Go program's fixtures");
    PathBuf::from(folder).join(name)
}

fn rows(table: &str) -> Vec<Value> {
    let path = fixture(table);
    let json = fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let rows: Vec<Value> = serde_json::from_slice(&json).unwrap();
    assert!(!rows.is_empty(), "{table} has no rows");
    rows
}

fn text<'a>(row: &'a Value, field: &str) -> &'a str {
    row[field].as_str().unwrap_or_else(|| panic!("no text `{field}` in {row}"))
}

/// What each program makes of one row.
struct Reading<T> {
    input: String,
    go: T,
    ours: T,
}

/// Asserts that we agree with Go on every row but the `differences`, which give our result. A
/// difference that names no row, or a row on which we agree, fails too.
fn compare<T: PartialEq + Debug>(
    readings: impl IntoIterator<Item = Reading<T>>,
    differences: &[(&str, T)],
) {
    let mut unseen: Vec<_> = differences.iter().map(|(input, _)| *input).collect();
    let mut faults = Vec::new();
    for Reading { input, go, ours } in readings {
        let listed = differences.iter().find(|(listed, _)| *listed == input);
        let expected = listed.map_or(&go, |(_, ours)| ours);
        if ours != *expected {
            faults.push(format!("{input:?}: expected {expected:?}, got {ours:?}"));
        }
        unseen.retain(|listed| *listed != input || *expected == go);
    }
    faults.extend(unseen.iter().map(|input| format!("{input:?}: listed, but is no difference")));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
