"""Solves with petsc4py, which opens PETSc only after the process has started."""
import sys

import petsc4py

petsc4py.init(sys.argv)
from petsc4py import PETSc  # noqa: E402

order = 40
a = PETSc.Mat().createAIJ(order, nnz=3)
for i in range(*a.getOwnershipRange()):
    for j in range(max(i - 1, 0), min(i + 2, order)):
        a[i, j] = 2 if i == j else -1
a.assemble()
x, b = a.createVecs()
b.set(1)
ksp = PETSc.KSP().create()
ksp.setOperators(a)
ksp.setFromOptions()
ksp.solve(b, x)
PETSc.Sys.Print(f"largest entry {x.norm(PETSc.NormType.INFINITY):.1f}")
