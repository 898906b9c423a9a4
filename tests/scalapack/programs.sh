#!/usr/bin/env bash
# Usage: programs.sh benchmark|example|slepc|slepc_generalized PROGRAM
# Runs a program that knows nothing of Hoist under the drop-in.
source "$(dirname "$0")/drop_in.sh"

case $1 in
benchmark)
    for routine in pdgesv pdposv pdsyevd; do
        dropped_in 'offload_min=0 check=0 team_size=4' 4 "$2" "$routine" 200 16 2x2 1
        logged 2 "$routine .* owners=1 .*info=0"
        prints "^$routine .*first call .* accuracy ratio"
    done
    dropped_in 'offload_min=0 check=0 team_size=4' 4 "$2" step 200 16 2x2 0
    logged 5 'pd(potrf|syngst|syevd|trsm|syrk) .* owners=1 .*info=0'
    dropped_in 'offload_min=1024 check=0 team_size=2 memory_limit=24M' 2 "$2" pdgesv 2048 64 2x1 1
    logged 2 'pdgesv .* streamed info=0'
    ;;
example)
    dropped_in 'offload_min=1024 check=0' 2 "$2"
    served pdsyev
    served pdgesv
    prints '^lowest frequency (0\.00142734[0-9]+), exact \1$'
    prints '^largest error in a force 0\.000000$'
    ;;
slepc | slepc_generalized)
    dropped_in 'offload_min=0 check=0' 3 "$2" -n 12 -eps_type scalapack -eps_nev 4 -eps_tol 1e-11 -terse
    routine=ev
    [[ $1 == slepc ]] || routine=gvx
    served "p[dz](sy|he)$routine"
    prints 'All requested eigenvalues computed up to the required tolerance'
    ;;
*) fail "$1 is no known program" ;;
esac
