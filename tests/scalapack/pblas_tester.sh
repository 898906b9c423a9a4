#!/usr/bin/env bash
# Usage: pblas_tester.sh FOLDER TYPE
# Runs the level-3 tester of the PBLAS in the type s, d, c or z on four ranks, with all calls offered
# to Hoist. No case may fail, and Hoist must have served each. FOLDER is as in tester.sh.
folder=$(realpath -m "${HOIST_SCALAPACK_TESTERS:-$1}")/PBLAS
type=$2
if [[ ! -x $folder/${type}pb3tst ]]; then
    skip "there is no $folder/${type}pb3tst"
fi
source "$(dirname "$0")/drop_in.sh"

# The problems that come with the tester have neither a right side, a unit diagonal nor a transposed
# A. It skips a routine for which a letter is illegal.
sed -E "s/.*(values of DIAG)/'N' 'U' 'U' 'N' \1/
        s/.*(values of SIDE)/'L' 'R' 'L' 'R' \1/
        s/.*(values of TRANSA)/'N' 'T' 'C' 'N' \1/" \
    "$folder/P${type^^}BLAS3TST.dat" >"P${type^^}BLAS3TST.dat"
dropped_in "check=0 offload_min=0" 4 "$folder/${type}pb3tst"
prints 'Error-exit tests completed'
! grep -E 'ERROR|\*\*\*.* FAILED' out || fail "the tester found an error"

routines=(gemm symm syrk syr2k trmm trsm)
[[ $type == [sd] ]] || routines+=(hemm herk her2k)
for routine in "${routines[@]/#/p$type}"; do
    read -r passed failed < <(awk -v name="${routine^^}" '$1 == "|" && $2 == name { print $4, $5 }' out)
    taken=$(grep -cE "^hoist: $routine .* path=(host|cuda) " err || true)
    echo "$routine: Hoist served $taken calls; $passed cases passed and $failed failed"
    ((passed > 0 && failed == 0 && taken >= passed)) || fail "$routine failed, or was passed on"
done
