#!/usr/bin/env bash
# Usage: help.sh VERSION
# Help, the version and the option table, none of which starts MPI.
source "$(dirname "$0")/../support/common.sh"
# With this, Open MPI's MPI_Init ends the process.
export OMPI_MCA_pml=none_such

exits 0 "$HOIST" --version
[[ $(<out) == "hoist $1" ]] || fail "the version is not $1"

for command in run solve eig svd devices options; do
    exits 0 "$HOIST" --help
    prints "^  $command "
    exits 0 "$HOIST" "$command" --help
    prints "^Usage: hoist $command"
done
exits 0 "$HOIST" solve a.mtx -h
prints "^Usage: hoist solve"

exits 2 "$HOIST"
says "Usage: hoist"
exits 2 "$HOIST" 'slove%n'
says "'slove%n' is not a command"

exits 0 "$HOIST" options
prints '^  backend=auto\|cuda\|host \(default: auto\)$'
prints '^  rtol=<number> \(default: 1e-8\)$'
[[ $(grep -c '^  [a-z_]*=' out) == $(grep -cE '^    X\((CONTEXT|PRECONDITIONER|SOLVER),' "$here/../../src/core/option_table.h") ]] ||
    fail "not every option is listed"
exits 2 "$HOIST" options all
says "options takes no arguments"

# shellcheck disable=SC2016 # The inner shell expands it.
exits 2 sh -c '"$HOIST" options >/dev/full'
says "cannot write standard output: No space left"
