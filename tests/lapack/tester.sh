#!/usr/bin/env bash
# Usage: tester.sh FOLDER TYPE lin|sep|sg|svd [short]
# Runs one of LAPACK's own testers with all calls offered to Hoist, for the type s, d, c or z. It must
# pass as many cases as it does alone. FOLDER has the programs and their input, of which `short` takes
# only the first block size, and the SVD's smaller shapes.
folder=$(realpath -m "$1")
source "$(dirname "$0")/drop_in.sh"
type=$2 symmetric=sy
[[ $type == [sd] ]] || symmetric=he
program=$folder/xeigtst$type
[[ -x $program ]] || skip "there is no $program"

case $3 in
lin)
    program=$folder/xlintst$type routines=(getrf gesv potrf posv)
    awk '!/^[SDCZ][A-Z][A-Z0-9]( |$)/ || /^.(GE|PO) /' "$folder/${type}test.in" >input
    ;;
sep) routines=("$symmetric"ev{,d,x,r}) && cp "$folder/sep.in" input ;;
sg) routines=("$symmetric"gv{,d,x}) && cp "$folder/${type}sg.in" input ;;
svd) routines=(gesvd gesdd) && cp "$folder/svd.in" input ;;
esac
[[ -z ${4:-} ]] || sed -Ei -e '/Number of (values of NB|parameter values)/s/^[0-9]+/1/' \
    -e '/Number of values of M/s/^19 /14 /' input

# The testers exit with 0 whatever they find. run_tester COMMAND... sets $passed and $failed.
run_tester() {
    latest=$*
    "$@" <input >out 2>err || fail "the exit status is $?"
    grep -q 'End of tests' out || fail "the tester has not finished"
    passed=$(awk '/passed the threshold/ { sub(/.*\(/, ""); n += $1 }
                  / out of .* tests failed/ { n += $(NF - 6) - $(NF - 9) } END { print n + 0 }' out)
    failed=$(grep -ciE 'failed|\*\*\*|returned INFO' out || true)
}

HOIST_OPTIONS="check=0 ${HOIST_OPTIONS:-} offload_min=0" run_tester "$HOIST" run --report "$program"
for routine in "${routines[@]}"; do
    grep -qE "^hoist: $type$routine .* served$" err || fail "Hoist served no call of $type$routine"
done
! grep 'passed on: ' err | grep -vE 'not positive definite|less workspace|does not have this' ||
    fail "these calls were passed on"
echo "Hoist served $(awk '/ served$/ { n += $3 } END { print n }' err) calls, and $passed cases passed"
((passed > 0)) || fail "no case has passed"

# LAPACK alone cannot do better than all.
((failed > 0)) || exit 0
grep -m 20 -iE 'failed|\*\*\*|returned INFO' out
with=("$passed" "$failed")
run_tester "$program"
echo "$passed cases passed without Hoist"
((with[0] >= passed && with[1] <= failed)) || fail "fewer cases pass with Hoist"
