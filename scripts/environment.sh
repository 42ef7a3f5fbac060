# Sourced by the other scripts. `prepare_environment [EXTRA]` leaves .venv ready and on the PATH.

root=$(cd "$(dirname "$0")/.." && pwd)

find_python() {
    for name in ${PYTHON:-} python3 python3.14 python3.13 python3.12 python3.11 python; do
        if "$name" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$name"
            return
        fi
    done
    echo "Sentinel needs Python 3.11 or newer. Install it, or set PYTHON to its path." >&2
    return 1
}

prepare_environment() {
    venv="$root/.venv"
    installed="$venv/installed-${1:-base}"
    if [ ! -x "$venv/bin/pip" ]; then
        python=$(find_python)
        "$python" -m venv "$venv"
    fi
    wanted=$(cat "$root/pyproject.toml" "$root/constraints.txt" | cksum)
    if [ "$wanted" != "$(cat "$installed" 2>/dev/null)" ]; then
        echo "Installing Sentinel into .venv (first run only)..." >&2
        "$venv/bin/pip" install --quiet --constraint "$root/constraints.txt" \
            --editable "$root${1:+[$1]}"
        echo "$wanted" >"$installed"
    fi
    # An editable install isn't compiled, which doubles the start-up time where Python may not.
    "$venv/bin/python" -m compileall -q "$root/sentinel"
    PATH="$venv/bin:$PATH"
}
