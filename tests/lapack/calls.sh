#!/usr/bin/env bash
# Usage: calls.sh TEST_LAPACK
# Which calls the drop-in serves, and which it passes on with their input untouched.
source "$(dirname "$0")/drop_in.sh"

hoisted offload_min=0 "$1" bad_values
passed_on 6 'd(gesv|posv|sygvd) n=40.*' 'NaN or infinity'
passed_on 2 'd(posv|sygvd) n=40.*' '[AB] is not positive definite'
# LAPACK's own dsygvd calls dpotrf and dsyevd.
expect_lines 0 '^hoist: d(potrf|syevd)'

hoisted offload_min=0 "$1" triangles far_columns trapping workspace
served 2 'dposv n=530 nrhs=3'
served 5 'dsygvd n=(40|520|530)'
passed_on 1 'dsygvd n=40' 'less workspace'

hoisted 'offload_min=0 memory_limit=300K' "$1" streamed
served 2 'd(ge|po)sv n=200 nrhs=3' streamed
served 2 'd(ge|po)sv n=200 nrhs=3' 'streamed, substitution by LAPACK'

hoisted 'offload_min=0 memory_limit=1' "$1" passed_on huge_orders
passed_on 5 '.*' 'out of memory'
expect_lines 2 "more workspace than LAPACK's integers can count"

# Hoist's own calls, from the host back end, are not the program's.
printf '%s\n' '%%MatrixMarket matrix array real symmetric' '2 2' 2 1 2 >a.mtx
HOIST_OPTIONS='backend=host offload_min=0' exits 0 "$LAUNCH" 1 "$HOIST" run --report "$HOIST" eig a.mtx \
    --options eigensolver=vendor
says 'none of the dense routines'

# A program with small calls alone does not load Hoist, or hear of them.
for options in '' offload_min=41; do
    hoisted "$options" env LD_DEBUG=files "$1" passed_on
    expect_lines 0 '^hoist: d'
    [[ -n $options ]] || expect_lines 0 'libhoist\.so'
done
hoisted '' --report "$1" passed_on
expect '^hoist: dgesv +1 +40x3 .* passed on: faster on the CPU'

HOIST_OPTIONS='offload_min=0 blok=1' exits 0 "$HOIST" run "$1" passed_on
says 'all LAPACK calls are passed on: unknown option "blok"'
HOIST_OPTIONS='offload_min=1 log=1' CUDA_VISIBLE_DEVICES='' exits 0 "$HOIST" run "$1" passed_on
passed_on 3 '.*' 'no usable GPU'
