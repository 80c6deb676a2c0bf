#!/usr/bin/env bash
# Usage: fuzz/run.sh SECONDS [TARGET...]
# Runs the targets side by side, all of them if none is named. Needs a C++ compiler.
# Each keeps its corpus, its log and any failing input in fuzz/target/runs/TARGET.
set -euo pipefail
cd "$(dirname "$0")"
here=$PWD
seconds=${1:?usage: fuzz/run.sh SECONDS [TARGET...]}
shift
if (($# == 0)); then
    set -- seeds/*
fi

# The parsers are fuzzed with the dependencies that ship.
cp ../Cargo.lock .

# With a named target, build scripts and macros are not instrumented.
host=$(rustc --print host-tuple)
coverage=(-Cllvm-args=-sanitizer-coverage-{level=4,inline-8bit-counters,pc-table,trace-compares})
RUSTFLAGS="--cfg fuzzing -Cpasses=sancov-module ${coverage[*]}" \
    cargo build --example fuzz --target "$host" --target-dir target

fuzz() {
    local target=$1 outcome=passed TIMEFORMAT='%0R s wall, %0U s user, %0S s system'
    mkdir -p "target/runs/$target/corpus"
    cd "target/runs/$target"
    {
        time FUZZ_TARGET=$target nice -n 5 "$here/target/$host/debug/examples/fuzz" \
            -max_total_time="$seconds" -max_len=4096 -timeout=30 -print_final_stats=1 \
            -dict="$here/dictionaries/${target%%-*}" corpus "$here/seeds/$target" >log 2>&1
    } 2>spent || outcome="FAILED, see $PWD/log"
    echo "$target: $(awk '/executed_units/ { print $2 }' log) runs, $(<spent): $outcome"
    [[ $outcome == passed ]]
}

running=()
for target; do
    fuzz "${target##*/}" &
    running+=($!)
done
status=0
for job in "${running[@]}"; do
    wait "$job" || status=1
done
exit "$status"
