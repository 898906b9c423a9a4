#!/usr/bin/env bash
# CP2K's default diagonalizer is ELPA, which it uses for 16 vectors or more. Two water molecules have
# 8 occupied orbitals, so 12 empty ones are added.
source "$(dirname "$0")/application.sh"
needs_program cp2k.psmp cp2k

cat >water.inp <<'END'
&GLOBAL
  PROJECT water
  PRINT_LEVEL LOW
&END
&FORCE_EVAL
  &DFT
    BASIS_SET_FILE_NAME GTH_BASIS_SETS
    POTENTIAL_FILE_NAME GTH_POTENTIALS
    &MGRID
      CUTOFF 80
      REL_CUTOFF 25
    &END
    &SCF
      ADDED_MOS 12
      EPS_SCF 1e-5
    &END
    &XC
      &XC_FUNCTIONAL PADE
      &END
    &END
  &END
  &SUBSYS
    &CELL
      ABC 6 5 5
    &END
    &COORD
      O 1.00 2.00 2.00
      H 1.96 2.00 2.00
      H 0.76 2.93 2.00
      O 3.90 2.00 2.00
      H 4.24 1.55 2.78
      H 4.24 1.55 1.22
    &END
    &KIND O
      BASIS_SET TZV2P-GTH
      POTENTIAL GTH-PADE-q6
    &END
    &KIND H
      BASIS_SET TZV2P-GTH
      POTENTIAL GTH-PADE-q1
    &END
  &END
&END
END

energy() {
    grep -q 'SCF run converged' out && awk '/ENERGY\| Total/ { print $NF }' out
}

same_energy 1e-9 2 cp2k.psmp water.inp
served elpa_eigenvectors_d pdpotrf pdtrsm pdsymm pdgemm
