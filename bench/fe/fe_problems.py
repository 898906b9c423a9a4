#!/usr/bin/env python3
"""Writes a finite-element system for bench_fe. Needs SciPy and scikit-fem.

Meshes are jittered, and unknowns are numbered by reverse Cuthill-McKee, as finite-element codes
do. The folder gets PETSc's binary files:

    A.bin, b.bin      the system; A.bin.info has the block size
    M.bin             the mass matrix, for eigenproblems
    nullspace.bin     six orthonormal rigid motions, one vector after another
    G.bin             the discrete gradient, and coordinates.bin its vertices
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import scipy.sparse as sp
import skfem as fem
from scipy.sparse.csgraph import reverse_cuthill_mckee
from skfem.helpers import curl, div, dot, grad

from petsc_files import Array, Files, rigid_motions, write_folder

# The integrand of a bilinear form, from the trial function, the test function and the points.
Form = Callable[[fem.DiscreteField, fem.DiscreteField, dict[str, Array]], Array]

TETRAHEDRA = {1: fem.ElementTetP1, 2: fem.ElementTetP2}
ON_THE_WALL = 1e-12

random = np.random.default_rng(7)


def box(
    kind: type[fem.Mesh], vertices: float, sides: tuple[int, ...] = (1, 1, 1), jitter: float = 0.2
) -> fem.Mesh:
    h = (np.prod(sides) / vertices) ** (1 / len(sides))
    mesh = kind.init_tensor(*[np.linspace(0, side, max(3, round(side / h))) for side in sides])
    inside = (mesh.p > ON_THE_WALL) & (mesh.p < np.array(sides)[:, None] - ON_THE_WALL)
    return kind(mesh.p + jitter * h * inside * random.uniform(-1, 1, mesh.p.shape), mesh.t)


def assemble(form: Form, *bases: fem.Basis) -> sp.csr_matrix:
    return fem.BilinearForm(form).assemble(*bases).tocsr()


def laplace(basis: fem.Basis) -> sp.csr_matrix:
    return assemble(lambda u, v, _: dot(grad(u), grad(v)), basis)


def mass(basis: fem.Basis) -> sp.csr_matrix:
    return assemble(lambda u, v, _: u * v, basis)


def banded_order(a: sp.csr_matrix, free: Array) -> Array:
    kept = np.flatnonzero(free)
    return kept[reverse_cuthill_mckee(a[kept][:, kept], symmetric_mode=True)]


def system(a: sp.csr_matrix, free: Array) -> Files:
    order = banded_order(a, free)
    return {"A": a[order][:, order]}


def off_the_wall(basis: fem.Basis) -> Array:
    """The unknowns that a Dirichlet condition at x = 0 leaves free."""
    return basis.doflocs[0] > 0


def poisson(n: float, degree: int) -> Files:
    basis = fem.Basis(box(fem.MeshTet, n / degree**3), TETRAHEDRA[degree](), intorder=2)
    return system(laplace(basis), off_the_wall(basis))


def layers(n: float) -> Files:
    """Hexahedra graded towards a wall, where they are about 1,000 times as wide as thick."""
    mesh = box(fem.MeshHex, n, jitter=0)
    mesh = fem.MeshHex(np.vstack([mesh.p[:2], np.expm1(9 * mesh.p[2]) / np.expm1(9)]), mesh.t)
    basis = fem.Basis(mesh, fem.ElementHex1(), intorder=2)
    return system(laplace(basis), off_the_wall(basis))


def rotated(n: float) -> Files:
    """Conduction 1,000 times stronger along a direction 30 degrees off the grid."""

    def along(u: fem.DiscreteField) -> Array:
        return 0.75**0.5 * grad(u)[0] + 0.5 * grad(u)[1]

    basis = fem.Basis(box(fem.MeshQuad, n, (1, 1), 0), fem.ElementQuad1())
    a = assemble(lambda u, v, _: along(u) * along(v), basis) + 1e-3 * laplace(basis)
    return system(a, off_the_wall(basis))


def derivative_products(basis: fem.Basis, i: int, j: int) -> sp.csr_matrix:
    return assemble(lambda u, v, _: grad(v)[i] * grad(u)[j], basis)


def elasticity(mesh: fem.Mesh, degree: int, nu: float) -> Files:
    """A body under gravity, clamped at x = 0, with Poisson's ratio nu."""
    basis = fem.Basis(mesh, TETRAHEDRA[degree](), intorder=2)
    d = {(i, j): derivative_products(basis, i, j) for i in range(3) for j in range(i + 1)}
    order = banded_order(d[0, 0], off_the_wall(basis))
    d = {pair: product[order][:, order] for pair, product in d.items()}
    d |= {(j, i): product.T.tocsr() for (i, j), product in d.items() if i != j}
    mu, lam = 1 / (2 + 2 * nu), nu / (1 + nu) / (1 - 2 * nu)
    trace = d[0, 0] + d[1, 1] + d[2, 2]
    blocks = [
        [lam * d[i, j] + mu * d[j, i] + (i == j) * mu * trace for j in range(3)] for i in range(3)
    ]
    by_node = np.arange(3 * len(order)).reshape(3, -1).T.ravel()
    scalar_mass = mass(fem.Basis(mesh, basis.elem, intorder=2 * degree))[order][:, order]
    return {
        "A": sp.bmat(blocks, "csr")[by_node][:, by_node].tobsr((3, 3)).tocsr(),
        "M": sp.kron(scalar_mass, sp.eye(3), "csr"),
        "nullspace": rigid_motions(basis.doflocs[:, order].T),
        "b": np.tile([0, 0, -1.0], len(order)),
    }


def beam(n: float, degree: int, nu: float = 0.3) -> Files:
    return elasticity(box(fem.MeshTet, n / 3 / degree**3, (5, 1, 1)), degree, nu)


def plate(n: float) -> Files:
    """Two layers of quadratic elements, 100 times as wide as thick."""
    side = np.linspace(0, 1, max(3, round((n / 60) ** 0.5)))
    return elasticity(fem.MeshTet.init_tensor(side, side, np.linspace(0, 0.01, 3)), 2, 0.3)


def swirl(u: fem.DiscreteField, v: fem.DiscreteField, points: dict[str, Array]) -> Array:
    x, y = np.pi * points["x"][0], np.pi * points["x"][1]
    return (np.sin(x) * np.cos(y) * grad(u)[0] - np.cos(x) * np.sin(y) * grad(u)[1]) * v


def channel(velocity: fem.Basis, pressure: fem.Basis, momentum: sp.csr_matrix) -> Files:
    """The saddle point of a flow with a free outlet."""

    def divergence(i: int) -> sp.csr_matrix:
        return assemble(lambda u, q, _: -grad(u)[i] * q, velocity, pressure)

    x = velocity.doflocs
    dimensions = len(x)
    b = sp.hstack([divergence(i) for i in range(dimensions)])
    a = sp.bmat([[sp.block_diag([momentum] * dimensions), b.T], [b, None]], "csr")
    free = (x[0] > ON_THE_WALL) & (abs(x[1:] - 0.5) < 0.5 - ON_THE_WALL).all(axis=0)
    return system(a, np.r_[np.tile(free, dimensions), np.ones(pressure.N, bool)])


def stokes(n: float) -> Files:
    """Taylor-Hood elements in three dimensions."""
    velocity = fem.Basis(box(fem.MeshTet, n / 25), fem.ElementTetP2(), intorder=2)
    return channel(velocity, velocity.with_element(fem.ElementTetP1()), laplace(velocity))


def oseen(n: float) -> Files:
    """Taylor-Hood elements in two dimensions, with a swirling wind at Reynolds number 400."""
    velocity = fem.Basis(box(fem.MeshTri, n / 9, (1, 1)), fem.ElementTriP2(), intorder=4)
    momentum = laplace(velocity) / 400 + assemble(swirl, velocity)
    return channel(velocity, velocity.with_element(fem.ElementTriP1()), momentum)


def darcy(n: float) -> Files:
    """The mixed form, with the lowest Raviart-Thomas elements."""
    flux = fem.Basis(box(fem.MeshTet, n / 17), fem.ElementTetRT0())
    b = assemble(lambda u, q, _: div(u) * q, flux, flux.with_element(fem.ElementTetP0()))
    a = sp.bmat([[assemble(lambda u, v, _: dot(u, v), flux), b.T], [b, None]], "csr")
    return system(a, np.ones(a.shape[0], bool))


def maxwell(n: float) -> Files:
    """curl curl + 1, with the lowest Nedelec elements."""
    mesh = box(fem.MeshTet, n / 6.7)
    basis = fem.Basis(mesh, fem.ElementTetN0(), intorder=2)
    a = assemble(lambda u, v, _: dot(curl(u), curl(v)), basis)
    a = a + assemble(lambda u, v, _: dot(u, v), basis)
    order, edges = banded_order(a, np.ones(basis.N, bool)), np.arange(basis.N)
    signs = np.repeat([-1.0, 1.0], basis.N)
    gradient = sp.csr_matrix((signs, (np.r_[edges, edges], mesh.edges.ravel())))
    return {"A": a[order][:, order], "G": gradient[order], "coordinates": mesh.p.T.ravel()}


def helmholtz(n: float) -> Files:
    """Quadratic elements at about 16 unknowns a wavelength."""
    basis = fem.Basis(box(fem.MeshTet, n / 8), fem.ElementTetP2(), intorder=4)
    wave_number = 2 * np.pi * n ** (1 / 3) / 16
    return system(laplace(basis) - wave_number**2 * mass(basis), off_the_wall(basis))


PROBLEMS: dict[str, Callable[[float], Files]] = {
    "poisson_p1": partial(poisson, degree=1),
    "poisson_p2": partial(poisson, degree=2),
    "layers": layers,
    "rotated": rotated,
    "elastic_p1": partial(beam, degree=1),
    "elastic_p2": partial(beam, degree=2),
    "rubber": partial(beam, degree=2, nu=0.499),
    "plate": plate,
    "stokes": stokes,
    "oseen": oseen,
    "darcy": darcy,
    "maxwell": maxwell,
    "helmholtz": helmholtz,
}


def write_problem(name: str, unknowns: float, folder: Path) -> None:
    files = PROBLEMS[name](unknowns)
    a = files["A"]
    files.setdefault("b", random.uniform(-1, 1, a.shape[0]))
    write_folder(folder, files)
    if "nullspace" in files:
        for stem in "AM":
            (folder / f"{stem}.bin.info").write_text("-matload_block_size 3\n")
    print(f"{name}: {a.shape[0]} rows, {a.nnz} entries")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("name", choices=PROBLEMS)
    parser.add_argument("unknowns", type=float, help="roughly")
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    if not arguments.unknowns >= 1000:
        parser.error("the meshes need at least 1000 unknowns")
    write_problem(arguments.name, arguments.unknowns, arguments.folder)


if __name__ == "__main__":
    main()
