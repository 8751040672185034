#!/bin/sh
# Fuzzes one target: fuzz/run.sh TARGET [SECONDS [LIBFUZZER-FLAG…]]. Findings go to fuzz/artifacts/TARGET.
set -eu
fuzz=$(cd "$(dirname "$0")" && pwd)
target=${1:?name a target: mlir, rules, dialect, pipeline or passes}
seconds=${2:-600}
shift $(($# < 2 ? $# : 2))

[ -d "$fuzz/corpus/files" ] || "$fuzz/seed.py"
cd "$fuzz/corpus/files"
# The stack that the command gives itself.
ulimit -s 16384
export RUST_MIN_STACK=16777216 RAYON_NUM_THREADS=1
# Forking goes on after a finding, and starts afresh often enough that interned data does not pile up.
exec cargo fuzz run --fuzz-dir "$fuzz" --dev --sanitizer none "$target" -- -fork=1 -ignore_crashes=1 \
    -ignore_timeouts=1 -ignore_ooms=1 -timeout=20 -max_len=4096 -max_total_time="$seconds" "$@"
