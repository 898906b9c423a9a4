#!/usr/bin/env bash
# Quantum ESPRESSO's Davidson method calls LAPACK on one rank, and ScaLAPACK on a grid of four.
source "$(dirname "$0")/application.sh"
needs_program pw.x quantum-espresso
pseudopotentials=${ESPRESSO_PSEUDO:-/usr/share/espresso/pseudo}
[[ -e $pseudopotentials/Si.pz-vbc.UPF ]] ||
    skip "there is no $pseudopotentials/Si.pz-vbc.UPF; Debian has it in quantum-espresso-data"

cat >silicon.in <<END
&control
  pseudo_dir = '$pseudopotentials', outdir = '.', disk_io = 'none'
/
&system
  ibrav = 2, celldm(1) = 10.3, nat = 2, ntyp = 1, ecutwfc = 10, nbnd = 8
/
&electrons
  conv_thr = 1e-11
/
ATOMIC_SPECIES
Si 28.09 Si.pz-vbc.UPF
ATOMIC_POSITIONS alat
Si 0.00 0.00 0.00
Si 0.26 0.25 0.24
K_POINTS tpiba
1
0.3 0.2 0.1 1
END

energy() {
    awk '/^! +total energy/ { print $5 }' out
}

same_energy 2e-8 1 pw.x -in silicon.in
served zhegvx
same_energy 2e-8 4 pw.x -ndiag 4 -in silicon.in
served pzpotrf pztrtri pzheevd
