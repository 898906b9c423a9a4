#!/usr/bin/env python3
"""Writes small systems that have misled iterative solvers, each into a subfolder, for bench_fe.

x.bin is the solution, where there is just one. penalty_modes is an eigenproblem. Needs SciPy.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import spsolve

from petsc_files import Array, Files, write_folder

SIDE = 60

random = np.random.default_rng(3)


def line(n: int) -> sp.spmatrix:
    return sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (n, n))


def square(side: int) -> sp.spmatrix:
    return sp.kronsum(line(side), line(side))


def graph_laplacian(n: int, i: Array, j: Array, weights: Array) -> sp.spmatrix:
    w = sp.coo_matrix((weights, (i, j)), (n, n))
    w = w + w.T
    return sp.diags(np.ravel(w.sum(1))) - w


def grid_edges(side: int) -> int:
    return 2 * side * (side - 1)


def neumann(side: int, weights: Array) -> sp.spmatrix:
    at = np.arange(side * side).reshape(side, side)
    i = np.r_[at[:-1].ravel(), at[:, :-1].ravel()]
    j = np.r_[at[1:].ravel(), at[:, 1:].ravel()]
    return graph_laplacian(side * side, i, j, weights)


def with_rhs(a: sp.spmatrix, b: Array) -> Files:
    return {"A": a, "b": b, "x": spsolve(a.tocsc(), b)}


def with_smooth_solution(a: sp.spmatrix) -> Files:
    x = 1 + np.sin(np.linspace(0, 3, a.shape[0])) + 0.1 * random.random(a.shape[0])
    return {"A": a, "b": a @ x, "x": x}


def with_rhs_in_range(a: sp.spmatrix, off: float = 0) -> Files:
    """b misses the range by about `off` times its norm."""
    b = a @ random.random(a.shape[0])
    return {"A": a, "b": b + off * np.linalg.norm(b) / len(b) ** 0.5}


def nonsingular_systems() -> Iterator[tuple[str, Files]]:
    n = SIDE * SIDE
    edge, ones = (np.arange(n) < SIDE) * 1.0, np.ones((n, 1))
    free = neumann(SIDE, np.ones(grid_edges(SIDE)))
    a = sp.diags(1e-6 * (1 - edge)) @ free + sp.diags(edge)
    yield "identity_rows", with_rhs(a, 300 * edge + 1e-4 * (1 - edge) / n)
    yield "mild_penalty", with_rhs(free + sp.diags(1e5 * edge), 1e5 * edge + 1 / n)
    a = sp.block_diag([1e6 * (square(SIDE) + 4 * sp.eye(n)), square(SIDE)])
    yield "two_fields", with_smooth_solution(a)
    yield "beam", with_smooth_solution(line(800) @ line(800))
    yield "shuffled_rows", with_smooth_solution(square(SIDE).tocsr()[random.permutation(n)])
    yield "upwind_chain", with_smooth_solution(sp.diags([-1.0, 1.0], [-1, 0], (3000, 3000)))
    yield "multiplier", with_smooth_solution(sp.bmat([[free, ones], [ones.T, None]]))


def singular_systems() -> Iterator[tuple[str, Files]]:
    a = neumann(SIDE, 1 + random.random(grid_edges(SIDE)))
    yield "singular", with_rhs_in_range(a @ sp.diags(1 + random.random(SIDE * SIDE)), 1e-7)
    edges = grid_edges(2 * SIDE)
    weights = (random.random(edges) < 0.5) * 10 ** random.uniform(0, 3, edges)
    yield "islands", with_rhs_in_range(neumann(2 * SIDE, weights))


def random_graph(n: int) -> Files:
    """Coarse levels and factors of this one fill in."""
    i, j = np.repeat(np.arange(n), 5), random.integers(0, n, 5 * n)
    return with_rhs_in_range(graph_laplacian(n, i, j, np.ones(5 * n)) + 0.01 * sp.eye(n))


def penalty_modes() -> Files:
    rim = np.pad(np.zeros((20, 20)), 1, constant_values=1).ravel()
    return {"A": square(22) + sp.diags(1e30 * rim)}


def write_systems(folder: Path, graph_vertices: int) -> list[str]:
    """Returns their names."""
    systems = dict([*nonsingular_systems(), *singular_systems()])
    systems |= {"random_graph": random_graph(graph_vertices), "penalty_modes": penalty_modes()}
    for name, files in systems.items():
        a = sp.csr_matrix(files["A"])
        a.eliminate_zeros()
        write_folder(folder / name, files | {"A": a})
    return list(systems)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--graph", type=int, default=60000, help="the order of random_graph")
    arguments = parser.parse_args()
    write_systems(arguments.folder, arguments.graph)


if __name__ == "__main__":
    main()
