//! Every fuzz target in one binary, which `run.sh` builds and starts. `FUZZ_TARGET` picks one.

#![no_main]

mod costs;
mod envelopes;
mod images;
mod parks;
mod policy;
mod schedules;
mod servers;
mod sessions;
mod skills;
mod streams;
mod times;

use std::{env, sync::LazyLock};

use providers::Provider;

static TARGET: LazyLock<String> = LazyLock::new(|| env::var("FUZZ_TARGET").unwrap_or_default());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = &String::from_utf8_lossy(bytes);
    match TARGET.as_str() {
        "times" => times::time(text),
        "durations" => times::duration(text),
        "matchers" => {
            parks::matcher(text);
            parks::arguments(text);
        }
        "envelopes" => envelopes::check(text),
        "streams-messages" => streams::check(Provider::Anthropic, bytes),
        "streams-responses" => streams::check(Provider::OpenAi, bytes),
        "streams-chat" => streams::check(Provider::DeepSeek, bytes),
        "sessions" => sessions::check(bytes),
        "servers" => servers::check(text),
        "policy" => policy::check(text),
        "skills" => skills::check(text),
        "schedules" => schedules::check(text),
        "costs" => costs::check(text),
        "images" => images::check(bytes),
        other => panic!("FUZZ_TARGET is `{other}`, and must name a folder in fuzz/seeds"),
    }
});
