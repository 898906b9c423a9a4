#!/usr/bin/env python3
"""Has DOLFINx 0.5 assemble systems on Gmsh's meshes, and writes each as a folder for bench_fe.

The matrices are as DOLFINx hands them to PETSc: in its numbering, with its block size and stored
zeros, and with a row of the identity for each Dirichlet unknown. Of the elastic problems, those
named _rows keep these unknowns' columns, as MatZeroRows does, and those named _bare have no rigid
motions. fe_problems.py describes the files.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
import scipy.sparse as sp
import ufl
from dolfinx import cpp, fem
from dolfinx.mesh import Mesh, locate_entities_boundary
from petsc4py import PETSc
from ufl import avg, curl, div, dot, dS, ds, dx, grad, inner, jump
from ufl.core.expr import Expr

import gmsh_meshes
from petsc_files import Array, Files, rigid_motions, write_folder

# Which of some points, given as three rows of coordinates, lie on a part of the boundary.
Marker = Callable[[Array], Array]

# Assembly takes less time than optimizing its code would.
COMPILER = {"cffi_extra_compile_args": ["-O0"]}
PENALTY = 10


@dataclass(frozen=True)
class Problem:
    files: Files
    block_size: int = 1


def left_side(x: Array) -> Array:
    return np.isclose(x[0], 0)


def everywhere(x: Array) -> Array:
    return np.ones(x.shape[1], bool)


def all_but_the_right_side(x: Array) -> Array:
    """Whole facets count, so the walls hold up to the rim of the outlet."""
    return (x[0] < 1 - 1e-9) | (abs(x[1:] - 0.5) > 0.5 - 1e-9).any(axis=0)


def unknowns_on(space: fem.FunctionSpace, marker: Marker) -> Array:
    dimension = space.mesh.topology.dim - 1
    facets = locate_entities_boundary(space.mesh, dimension, marker)
    nodes, size = fem.locate_dofs_topological(space, dimension, facets), space.dofmap.bs
    return np.ravel(size * nodes[:, None] + np.arange(size)).astype(PETSc.IntType)


def to_scipy(matrix: PETSc.Mat) -> sp.csr_matrix:
    matrix.assemble()
    return sp.csr_matrix(matrix.getValuesCSR()[::-1], matrix.getSize())


def system(a: ufl.Form, load: ufl.Form, fixed: Array | None = None, rows: bool = False) -> Problem:
    """The `fixed` unknowns are zero. With `rows`, their columns stay."""
    matrix = fem.petsc.assemble_matrix(fem.form(a, jit_params=COMPILER))
    matrix.assemble()
    b = fem.assemble_vector(fem.form(load, jit_params=COMPILER)).array.copy()
    if fixed is not None:
        (matrix.zeroRows if rows else matrix.zeroRowsColumns)(fixed)
        b[fixed] = 0
    return Problem({"A": to_scipy(matrix), "b": b}, matrix.getBlockSize())


def arguments(space: fem.FunctionSpace) -> tuple[Expr, Expr]:
    return ufl.TrialFunction(space), ufl.TestFunction(space)


def source(mesh: Mesh) -> Expr:
    x = ufl.SpatialCoordinate(mesh)
    return 1 + x[0] - 3 * x[1] * x[0]


def vector_source(mesh: Mesh) -> Expr:
    x = ufl.SpatialCoordinate(mesh)
    return ufl.as_vector([source(mesh), x[0], -1][: mesh.geometry.dim])


def poisson(mesh: Mesh, degree: int = 1) -> Problem:
    space = fem.FunctionSpace(mesh, ("Lagrange", degree))
    u, v = arguments(space)
    a = inner(grad(u), grad(v)) * dx
    return system(a, source(mesh) * v * dx, unknowns_on(space, left_side))


def vector_laplacian(mesh: Mesh) -> Problem:
    space = fem.VectorFunctionSpace(mesh, ("Lagrange", 1))
    u, v = arguments(space)
    load = inner(vector_source(mesh), v) * dx
    return system(inner(grad(u), grad(v)) * dx, load, unknowns_on(space, left_side))


def rotated(mesh: Mesh) -> Problem:
    """Conduction 1,000 times stronger along a direction 30 degrees off the x axis."""
    space = fem.FunctionSpace(mesh, ("Lagrange", 1))
    u, v = arguments(space)
    along = ufl.as_vector([0.75**0.5, 0.5])
    a = (dot(along, grad(u)) * dot(along, grad(v)) + 1e-3 * inner(grad(u), grad(v))) * dx
    return system(a, source(mesh) * v * dx, unknowns_on(space, left_side))


def interior_penalty(mesh: Mesh, u: Expr, v: Expr) -> ufl.Form:
    """The Laplacian's symmetric form, with zero on the whole boundary."""
    n, h = ufl.FacetNormal(mesh), ufl.CellDiameter(mesh)
    inside = PENALTY / avg(h) * jump(u) * jump(v)
    inside -= dot(avg(grad(u)), jump(v, n)) + dot(jump(u, n), avg(grad(v)))
    boundary = 2 * PENALTY / h * u * v - dot(grad(u), n) * v - u * dot(grad(v), n)
    return inner(grad(u), grad(v)) * dx + inside * dS + boundary * ds


def sipg(mesh: Mesh) -> Problem:
    u, v = arguments(fem.FunctionSpace(mesh, ("DG", 1)))
    return system(interior_penalty(mesh, u, v), source(mesh) * v * dx)


def wind(mesh: Mesh) -> Expr:
    """A divergence-free flow from left to right, which bends upwards."""
    return ufl.as_vector([1, 2 * ufl.SpatialCoordinate(mesh)[0] - 0.5])


def upwind(mesh: Mesh, diffusion: float = 1e-4) -> Problem:
    u, v = arguments(fem.FunctionSpace(mesh, ("DG", 1)))
    normal_wind = dot(wind(mesh), ufl.FacetNormal(mesh))
    outflow = (normal_wind + abs(normal_wind)) / 2 * u
    a = -u * dot(wind(mesh), grad(v)) * dx + jump(outflow) * jump(v) * dS + outflow * v * ds
    return system(a + diffusion * interior_penalty(mesh, u, v), source(mesh) * v * dx)


def supg(mesh: Mesh, diffusion: float = 1e-4) -> Problem:
    space = fem.FunctionSpace(mesh, ("Lagrange", 1))
    u, v = arguments(space)
    w = wind(mesh)
    test = v + ufl.CellDiameter(mesh) / (2 * ufl.sqrt(dot(w, w))) * dot(w, grad(v))
    a = (diffusion * inner(grad(u), grad(v)) + dot(w, grad(u)) * test) * dx
    return system(a, source(mesh) * test * dx, unknowns_on(space, everywhere))


@cache
def elasticity(n: float, degree: int, rows: bool) -> Problem:
    """A perforated beam under gravity, clamped at one end, with Poisson's ratio 0.3."""
    mesh = gmsh_meshes.tetrahedra(n / {1: 3.2, 2: 27}[degree], 4)
    space = fem.VectorFunctionSpace(mesh, ("Lagrange", degree))
    u, v = arguments(space)
    mu, lam = 1 / 2.6, 0.3 / 1.3 / 0.4
    a = (2 * mu * inner(ufl.sym(grad(u)), grad(v)) + lam * div(u) * div(v)) * dx
    problem = system(a, -v[2] * dx, unknowns_on(space, left_side), rows)
    problem.files["nullspace"] = rigid_motions(space.tabulate_dof_coordinates())
    return problem


def beam(n: float, degree: int, rows: bool, bare: bool) -> Problem:
    problem = elasticity(n, degree, rows)
    stems = ["A", "b"] if bare else problem.files
    return Problem({stem: problem.files[stem] for stem in stems}, problem.block_size)


def stokes(mesh: Mesh) -> Problem:
    """Taylor-Hood elements in one mixed space, with a free outlet."""
    cell = mesh.ufl_cell()
    element = ufl.VectorElement("Lagrange", cell, 2) * ufl.FiniteElement("Lagrange", cell, 1)
    space = fem.FunctionSpace(mesh, element)
    (u, p), (v, q) = ufl.TrialFunctions(space), ufl.TestFunctions(space)
    a = (inner(grad(u), grad(v)) - p * div(v) - div(u) * q) * dx
    load = inner(vector_source(mesh), v) * dx
    return system(a, load, unknowns_on(space.sub(0), all_but_the_right_side))


def mixed_poisson(mesh: Mesh) -> Problem:
    """The lowest Raviart-Thomas elements, with no flux through one side."""
    cell = mesh.ufl_cell()
    element = ufl.FiniteElement("RT", cell, 1) * ufl.FiniteElement("DG", cell, 0)
    space = fem.FunctionSpace(mesh, element)
    (u, p), (v, q) = ufl.TrialFunctions(space), ufl.TestFunctions(space)
    a = (dot(u, v) + p * div(v) + div(u) * q) * dx
    return system(a, -source(mesh) * q * dx, unknowns_on(space.sub(0), left_side))


def maxwell(mesh: Mesh) -> Problem:
    """curl curl + 1, with the lowest Nedelec elements inside a perfect conductor."""
    edges, nodes = fem.FunctionSpace(mesh, ("N1curl", 1)), fem.FunctionSpace(mesh, ("Lagrange", 1))
    u, v = arguments(edges)
    a = (inner(curl(u), curl(v)) + inner(u, v)) * dx
    problem = system(a, inner(vector_source(mesh), v) * dx, unknowns_on(edges, everywhere))
    gradient = cpp.fem.petsc.discrete_gradient(nodes._cpp_object, edges._cpp_object)
    problem.files["G"] = to_scipy(gradient)
    problem.files["coordinates"] = nodes.tabulate_dof_coordinates().ravel()
    return problem


PROBLEMS: dict[str, Callable[[float], Problem]] = {
    "poisson_p1": lambda n: poisson(gmsh_meshes.tetrahedra(n)),
    "poisson_p2": lambda n: poisson(gmsh_meshes.tetrahedra(n / 7), 2),
    "layer": lambda n: poisson(gmsh_meshes.boundary_layer(n)),
    "layer_vector": lambda n: vector_laplacian(gmsh_meshes.boundary_layer(n / 2)),
    "layer_hexahedra": lambda n: poisson(gmsh_meshes.stretched_hexahedra(n)),
    "rotated": lambda n: rotated(gmsh_meshes.quadrilaterals(n)),
    "sipg": lambda n: sipg(gmsh_meshes.triangles(n / 6)),
    **{
        f"elastic_p{degree}{boundary}{modes}": partial(
            beam, degree=degree, rows=bool(boundary), bare=bool(modes)
        )
        for degree in (1, 2)
        for boundary in ("", "_rows")
        for modes in ("", "_bare")
    },
    "stokes": lambda n: stokes(gmsh_meshes.tetrahedra(n / 25)),
    "mixed_poisson": lambda n: mixed_poisson(gmsh_meshes.tetrahedra(n / 14)),
    "maxwell": lambda n: maxwell(gmsh_meshes.tetrahedra(n / 7)),
    "upwind": lambda n: upwind(gmsh_meshes.triangles(n / 6)),
    "supg": lambda n: supg(gmsh_meshes.triangles(n)),
}


def write_problem(name: str, unknowns: float, folder: Path) -> None:
    """The folder gets its name once it is complete."""
    problem, draft = PROBLEMS[name](unknowns), folder.with_suffix(".part")
    write_folder(draft, problem.files)
    if problem.block_size > 1:
        (draft / "A.bin.info").write_text(f"-matload_block_size {problem.block_size}\n")
    draft.rename(folder)
    a = sp.csr_matrix(problem.files["A"])
    print(f"{name}: {a.shape[0]} rows, {a.nnz} entries", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("unknowns", type=float, help="roughly")
    parser.add_argument("folder", type=Path, help="gets a folder for each problem that it lacks")
    parser.add_argument("names", nargs="*", help=f"by default all: {', '.join(PROBLEMS)}")
    options = parser.parse_args()
    if not options.unknowns >= 5000:
        parser.error("the meshes need at least 5000 unknowns")
    for name in set(options.names) - set(PROBLEMS):
        parser.error(f"there is no problem {name}")
    for name in options.names or PROBLEMS:
        if not (options.folder / name).exists():
            write_problem(name, options.unknowns, options.folder / name)


if __name__ == "__main__":
    main()
