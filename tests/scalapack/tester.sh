#!/usr/bin/env bash
# Usage: tester.sh FOLDER NAME LACON_FIX [STOCK_PENCILS]
# Runs one of ScaLAPACK's own testers, such as xdlu, on four ranks with all calls offered to Hoist. It
# must pass as many cases as it does alone. FOLDER has the programs and their .dat files;
# HOIST_SCALAPACK_TESTERS in the environment overrides it. With the last module, Hoist gets the
# parts of a generalized eigenproblem, and not the whole.
folder=$(realpath -m "${HOIST_SCALAPACK_TESTERS:-$1}")
name=$2
fix=$(realpath "$3")
first=${4:+$(realpath "$4"):}
if [[ ! -x $folder/$name ]]; then
    skip "there is no $folder/$name"
fi
source "$(dirname "$0")/drop_in.sh"
cp "$folder"/*.dat .

type=${name:1:1}
symmetric=sy
[[ $type == [sd] ]] || symmetric=he
case ${name:2} in
lu) routines=(getrf getrs) ;;
llt) routines=(potrf potrs) ;;
qr) routines=(geqrf) ;;
ls) routines=(gels gemm) ;;
inv) routines=(getrf potrf getri potri trtri gemm trmm "${symmetric}mm") ;;
sep) routines=("${symmetric}evx" "${symmetric}evd") ;;
svd) routines=(gesvd) ;;
gsep) routines=("${symmetric}gvx") ;;
*) routines=("${name:2}") ;;
esac
[[ -z $first ]] || routines=(potrf "${symmetric}ngst" "${symmetric}evx" trsm trmm)

# The testers exit with 0 whatever they find, and count a case that overwrote memory as passed.
# run_tester COMMAND... sets $finished and $passed.
run_tester() {
    latest=$*
    "$@" >out 2>err || fail "the exit status is $?"
    finished=$(awk '$1 == "Finished" { print $2 }' out)
    passed=$(awk '/tests completed and passed/ { print $1 }' out)
    # The SVD's have a line for each case instead of a summary.
    if [[ $name == x?svd ]] && grep -q '^End of tests' out; then
        finished=$(grep -cE '^(Passed|Failed) ' out || true) passed=$(grep -c '^Passed ' out || true)
    fi
    ((${finished:-0} > 0 && ${passed:-0} > 0)) || fail "the tester has no summary, or passed nothing"
}

# Checking mode would triple the time, and test_scalapack runs in it.
export HOIST_OPTIONS="check=0 ${HOIST_OPTIONS:-} offload_min=0 log=1"
run_tester "$LAUNCH" 4 env "LD_PRELOAD=$first$DROP_IN:$fix${LD_PRELOAD:+:$LD_PRELOAD}" "$folder/$name"
! grep -i 'overwrite' out err || fail "memory was overwritten"
for routine in "${routines[@]}"; do
    served "p$type$routine"
done
! grep -E '^hoist: p.*path=scalapack' err | grep -vE '\((workspace query|empty matrix)\)$' ||
    fail "these calls were passed on"
with=$passed
grep -m 20 FAILED out || true
echo "$name: Hoist served $(grep -cE ' path=(host|cuda) ' err) calls; $with of $finished cases passed"

# ScaLAPACK alone cannot do better than all.
((with < finished)) || exit 0
run_tester "$LAUNCH" 4 env "LD_PRELOAD=$fix${LD_PRELOAD:+:$LD_PRELOAD}" "$folder/$name"
echo "$name: $passed of $finished cases passed without Hoist"
((with >= passed)) || fail "fewer cases pass with Hoist"
