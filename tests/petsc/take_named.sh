#!/usr/bin/env bash
# Usage: take_named.sh PROGRAM
# Which KSPs of take.c `hoist run --take PREFIX` picks, and what is said at exit.
source "$(dirname "$0")/jobs.sh"

program=("$1" -named)
unserved='^hoist: Hoist served no call'

given=${HOIST_OPTIONS:-}
export HOIST_OPTIONS="offload_min=0 $given"

job() {
    hoist_run 2 "$@"
}

job --take Pressure --take= "${program[@]}"
expect_lines 2 '^\[(pressure_)?\] by Hoist'
expect_lines 2 'by PETSc'
expect_lines 0 "$unserved"

# The first rank has no part in the one call that is served, and the shell has none at all.
# shellcheck disable=SC2016 # The inner shell expands it.
job --take last_ bash -c '"$@"; env true' wrapper "${program[@]}"
expect_lines 1 '^\[last_\] by Hoist'
expect_lines 3 'by PETSc'
expect_lines 0 "$unserved"

# shellcheck disable=SC2016
job --take press bash -c '"$@"; env true' wrapper "${program[@]}"
expect_lines 4 'by PETSc'
expect_lines 1 "$unserved"
expect "$unserved of ${1##*/}\. It saw a KSP with no prefix, the KSP prefix pressure_, the KSP prefix u%s_\. "

job --take 'PRESS*' --take 'x*' "${program[@]}"
expect_lines 1 '^\[pressure_\] by Hoist'
expect_lines 3 'by PETSc'

# The systems have order 64.
job --report --take pressure_ "${program[@]}"
expect_lines 1 '^hoist: the KSP prefix pressure_ +1 +64 +[0-9.]+  served$'
expect_lines 1 '^hoist: a KSP with no prefix +1 +64 +[0-9.]+  passed on$'

left_because() {
    expect_lines 4 'by PETSc'
    expect_lines 1 '^hoist: '
    expect "$unserved .* It saw a KSP with no prefix \\($1"
}
HOIST_OPTIONS='' job --take all "${program[@]}"
left_because 'too small to gain'
HOIST_OPTIONS=backend=host job --take all "${program[@]}" -hoist_offload_min 65
left_because 'too small to gain'
HOIST_OPTIONS=offload_min=64 CUDA_VISIBLE_DEVICES='' job --take all "${program[@]}"
left_because 'no usable GPU'
HOIST_OPTIONS=backend=host job --take all "${program[@]}"
expect_lines 4 'by Hoist'

# Only the first rank has these options, as under a launcher that does not pass them on.
for options in backend=host offload_min=0 'offload_min=0 team_size=1'; do
    # shellcheck disable=SC2016
    FIRST=$options job --take all bash -c \
        '((${OMPI_COMM_WORLD_RANK:-$PMI_RANK})) || export HOIST_OPTIONS=$FIRST; exec "$@"' wrapper \
        "${program[@]}"
    expect_lines 4 '\] by '
done
