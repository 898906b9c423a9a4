#!/usr/bin/env bash
# GPAW calls LAPACK through SciPy by default, and ScaLAPACK or ELPA if it is asked to.
source "$(dirname "$0")/application.sh"
/usr/bin/python3 -c 'import gpaw' 2>/dev/null || skip "/usr/bin/python3 lacks GPAW; Debian has it in gpaw"

cat >silicon.py <<'END'
import sys
from ase.build import bulk
from gpaw import GPAW
from gpaw.mpi import world

parallel = {"lapack": {}, "scalapack": {"sl_default": (2, 1, 4)},
            "elpa": {"sl_default": (2, 1, 4), "use_elpa": True}}[sys.argv[1]]
atoms = bulk("Si")
atoms.positions[1] += 0.02
atoms.calc = GPAW(mode="lcao", basis="dzp", gpts=(12, 12, 12), kpts=[(0.3, 0.2, 0.1)],
                  symmetry="off", parallel=parallel, txt=None)
energy = atoms.get_potential_energy()
if world.rank == 0:
    print(f"energy {energy:.10f}")
END

energy() {
    awk '$1 == "energy" { print $2 }' out
}

same_energy 1e-8 1 /usr/bin/python3 silicon.py lapack
served 'zhegv[dx]?'
same_energy 1e-8 2 /usr/bin/python3 -m gpaw python silicon.py scalapack
served pzpotrf pzhengst pzheevd
same_energy 1e-8 2 /usr/bin/python3 -m gpaw python silicon.py elpa
served elpa_generalized_eigenvectors_dc
