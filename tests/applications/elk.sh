#!/usr/bin/env bash
# Elk solves each k-point's eigenproblem with LAPACK, here in two OpenMP threads. It stops after three
# steps, since its later mixing magnifies rounding errors, also those of another BLAS.
source "$(dirname "$0")/application.sh"
needs_program elk-lapw elk-lapw

cat >elk.in <<'END'
tasks
  0

sppath
  '/usr/share/elk-lapw/species/'

avec
  5.15 5.15 0.00
  5.15 0.00 5.15
  0.00 5.15 5.15

atoms
  1
  'Si.in'
  2
  0.00 0.00 0.00  0 0 0
  0.25 0.25 0.25  0 0 0

ngridk
  2 1 1

rgkmax
  4.5

gmaxvr
  8

lmaxapw
  5

lmaxo
  4

maxscl
  3
END

energy() {
    tail -n 1 TOTENERGY.OUT && rm TOTENERGY.OUT
}

same_energy 1e-8 1 env OMP_NUM_THREADS=2 elk-lapw
served '(zhe|dsy)gvx'
