#!/usr/bin/env bash
# Runs every test. Needs Rust and Node.js; installs Chromium with apt if there is none.
set -euo pipefail
cd "$(dirname "$0")"

if [[ -z ${CHROMIUM:-} && -z $(command -v chromium chromium-browser google-chrome) ]]; then
    if ! command -v apt-get >/dev/null; then
        echo "The report's tests need Chromium: install it, or set CHROMIUM to its path." >&2
        exit 1
    fi
    as_root=$([[ $EUID == 0 ]] || echo sudo)
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium
fi
npm --prefix browser-tests ci --no-audit --no-fund

# This also builds the binary that the browser tests run.
cargo test --release --workspace --no-fail-fast
HAIRLINE=$(cd "${CARGO_TARGET_DIR:-target}" && pwd)/release/hairline npm --prefix browser-tests test
