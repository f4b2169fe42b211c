# Runs tests and counts their results, for the scripts that check.
# shellcheck shell=bash

PYTHON=/usr/bin/python3 # The one that the system's packages are for.
[[ -x $PYTHON ]] || PYTHON=python3
passed=0 failed=0 skipped=0

finish() {
    echo "$passed passed, $failed failed$( ((skipped)) && echo ", $skipped skipped")"
    ((failed == 0))
}

# check NAME COMMAND...: counts as one test.
check() {
    local name=$1
    shift
    if "$@"; then
        echo "ok: $name"
        ((++passed))
    else
        echo "FAILED: $name"
        ((++failed))
        return 1
    fi
}

# count_in LOG PATTERN: the sum of the numbers that the pattern's group matches.
count_in() {
    sed -nE "s/$2/\\1/p" "$1" | awk '{ sum += $1 } END { print sum + 0 }'
}

# add_results NAME STATUS PASSED FAILED: a suite that fails, or runs nothing, counts as a failure.
add_results() {
    echo "$1: $3 good, $4 bad"
    ((passed += $3, failed += $4))
    ((($2 == 0 && $3 > 0) || $4 > 0)) || ((++failed))
}

# unit_tests FOLDER: tests what was built there.
unit_tests() {
    local log=$1/unit.log status=0
    find "$1/tests" -name '*.log' -delete 2>/dev/null
    quietly "$1/step.log" make -C "$1" -j "$(nproc)" check VERBOSE=1 || status=$?
    find "$1/tests" -name '*.log' -exec cat {} + >"$log"
    add_results "unit tests" "$status" "$(count_in "$log" '^\[  PASSED  \] ([0-9]+) test.*')" \
        "$(count_in "$log" '^ ([0-9]+) FAILED TEST.*')"
}

# system_tests FOLDER PYTEST_ARGUMENT...: tests what was built and installed there. The jobs mostly
# start up or sleep, so several files run at once. The tests that are marked `alone` follow.
system_tests() {
    local log=$1/system.log prefix=$1/prefix status=0
    local pass none_chosen=5
    shift
    rm -f "$log" "$log.counts"
    for pass in "4:not alone" "0:alone"; do
        "$PYTHON" -B -m pytest -q -rs --tb=short -n "${pass%:*}" -m "${pass#*:}" --dist loadfile \
            --prefix="$prefix" "$@" | tee -a "$log" || (($? == none_chosen)) || status=1
        tail -n 1 "$log" | tr , '\n' >>"$log.counts"
    done
    add_results "system tests" "$status" "$(count_in "$log.counts" '^ ?([0-9]+) passed.*')" \
        "$(count_in "$log.counts" '^ ?([0-9]+) (failed|error).*')"
    ((skipped += $(count_in "$log.counts" '^ ?([0-9]+) skipped.*')))
}
