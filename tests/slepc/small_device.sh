#!/usr/bin/env bash
# Usage: small_device.sh PROGRAM
# The 11 eigenvalues in an interval, at order 576, under limits on the device's memory.
source "$(dirname "$0")/../petsc/jobs.sh"

job=("$1" -side 24 -eps_type hoist -eps_interval "0,0.3" -eps_converged_reason -hoist_log
    -hoist_eigensolver two-stage -hoist_block 32)

# need_more: raises the limit by what the refusal says was lacking.
need_more() {
    [[ $(<"$output") =~ ([0-9]+)\ bytes\ are\ needed\ on\ each\ and\ ([0-9]+)\ are\ available ]] ||
        fail "the refusal does not say what is needed"
    limit=$((limit + BASH_REMATCH[1] - BASH_REMATCH[2]))
}

# What every owner needs whatever their number differs between the back ends.
limit=$((2 << 20))
run_to_error 1 "${job[@]}" -hoist_memory_limit "$limit"
need_more
run_to_error 1 "${job[@]}" -hoist_memory_limit $((limit - (1 << 19)))
expect 'Hoist: .* order 576: .* it would take [0-9]+ GPUs'

# The least limit that is enough has no room for all vectors.
for _ in 1 2 3; do
    attempt 1 "${job[@]}" -hoist_memory_limit "$limit" && break
    need_more
done
expect 'converged \(11 eigenpairs\)'
expect_lines 1 '^hoist: eigh .* vectors=no'
expect_lines 1 '^hoist: eigh .* vectors=yes'
