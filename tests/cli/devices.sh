#!/usr/bin/env bash
# `hoist devices` prints a heading and one row for each rank.
source "$(dirname "$0")/systems.sh"

# column NAME: that column's cells, on one line.
column() {
    awk -F '  +' -v name="$1" '
        NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) place = i; next }
        NF == 9 && place { print $place }' out | paste -sd ' '
}

exits 0 "$LAUNCH" 4 "$HOIST" devices --options "backend=host team_size=2 devices=all transport=staged"
prints '^rank +host +role +team +device +uuid +pci +memory +transport$'
[[ $(column rank) == '0 1 2 3' && $(column team) == '0 0 1 1' ]] || fail "the ranks or teams"
[[ $(column role) =~ ^((owner\ guest|guest\ owner)\ ?){2}$ ]] || fail "a team has not one owner"
[[ $(column transport) == 'staged staged staged staged' ]] || fail "the transport"
[[ $(column host) == "$(uname -n | cut -d. -f1)"* ]] || fail "the host"

says "transport=staged was asked for"
says "sparse factorizations by cuDSS: no; "
expect '^sparse factorizations by MUMPS: (yes|no; .*install.*)$'

# speed NAME: that transport's gigabytes a second.
speed() {
    awk -v name="$1:" '$1 == name && $3 == "GB/s" { print $2 }' err
}
holds "$(speed staged)" '>' 0 || fail "staging was not timed"
[[ -z $(speed direct) ]] || fail "device pointers reached MPI"

# In checking mode the host back end stands for an MPI that is not CUDA-aware.
exits 0 "$LAUNCH" 2 "$HOIST" devices --options "backend=host team_size=1 transport=auto"
says "direct transfers are off: this MPI does not take device pointers"
exits 0 "$LAUNCH" 3 "$HOIST" devices --options "backend=host team_size=1 transport=auto check=0"
[[ $(column transport) == 'direct direct direct' ]] || fail "the transport"
holds "$(speed direct)" '>' 0 || fail "direct transfers were not timed"
! grep -q "are off" err || fail "there is advice that is not needed"

exits 0 "$HOIST" devices
[[ $(column role) == owner && $(column transport) == none ]] || fail "a lone rank's row"
[[ $(column memory) =~ ^[0-9.]+G$ && $(column memory) != 0.0G ]] || fail "the memory"

CUDA_VISIBLE_DEVICES=-1 exits 2 "$LAUNCH" 2 "$HOIST" devices --options backend=cuda
says "hoist: "
[[ ! -s out ]] || fail "there is a table"

exits 2 "$LAUNCH" 2 "$HOIST" devices all
says "unexpected argument 'all'"
