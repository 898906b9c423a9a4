#!/usr/bin/env bash
# The system's NumPy and SciPy, which load their LAPACK with RTLD_LOCAL, in four types and threads.
source "$(dirname "$0")/drop_in.sh"
/usr/bin/python3 -c 'import numpy, scipy' 2>/dev/null || skip "/usr/bin/python3 lacks NumPy or SciPy"

hoisted offload_min=40 /usr/bin/python3 "$here/numpy_calls.py"
for routine in {s,d,c,z}{getrf,posv,gesvd} {d,z}{gesv,potrf,gesdd} {ssy,dsy,che,zhe}{ev,evd,evr,evx,gv,gvd,gvx}; do
    expect "^hoist: $routine .* path=(host|cuda) "
done
expect_lines 0 path=lapack
