"""Writes small problems, or judges the solutions in their folders against SciPy's SuperLU.

Usage: reference.py write FOLDER
       reference.py judge FOLDER...
"""

import sys
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator, onenormest, splu

import fe_problems
import hard_systems
from petsc_files import Array, read_matrix, read_vector

UNKNOWNS = 4000
SINGULAR = ("singular", "islands")
# An iteration only estimates its error, so it may miss the tolerance of 1e-8 by a factor.
ITERATION_ERROR = 1e-6
EPSILON = float(np.finfo(float).eps)


def write(folder: Path) -> None:
    for name in fe_problems.PROBLEMS:
        fe_problems.write_problem(name, UNKNOWNS, folder / name)
    hard_systems.write_systems(folder, graph_vertices=2000)


def norm(vector: Array) -> float:
    return float(np.linalg.norm(vector, np.inf))


def reference_solution(a: sp.csr_matrix, b: Array) -> tuple[Array, float]:
    """x, and the error | |A^-1| |A| |x| | / |x| eps that rounding the entries may cause."""
    lu = splu(a.tocsc())
    x = lu.solve(b)
    for _ in range(2):
        x += lu.solve((b - a.astype(np.longdouble) @ x).astype(float))
    weights = abs(a) @ abs(x)
    transpose = LinearOperator(
        a.shape,
        matvec=lambda v: weights * lu.solve(v.ravel(), "T"),
        rmatvec=lambda v: lu.solve(weights * v.ravel()),
    )
    return x, EPSILON * float(onenormest(transpose, t=1)) / norm(x)


def verdict(path: Path, what: str, value: float, limit: float) -> bool:
    right = value <= limit
    print(f"{'right' if right else 'WRONG'}: {path}: {what} {value:.1e}, at most {limit:.1e}")
    return right


def judge_singular(a: sp.csr_matrix, b: Array, path: Path) -> bool:
    """b was made from an x with entries below 1, and misses the range by 1e-7 at most."""
    x = read_vector(path)
    residual = float(np.linalg.norm(b - a @ x) / np.linalg.norm(b))
    return verdict(path, "residual", residual, 1e-6) & verdict(path, "size", norm(x), 1e3)


def judge(folder: Path) -> bool:
    paths = sorted(folder.glob("solution_*.bin"))
    if not (folder / "b.bin").exists():
        return True
    if len(paths) < 3 and folder.name not in SINGULAR:
        return verdict(folder, "missing solutions", 3 - len(paths), 0)
    a, b = read_matrix(folder / "A.bin"), read_vector(folder / "b.bin")
    if folder.name in SINGULAR:
        return all([judge_singular(a, b, path) for path in paths])
    x, rounding = reference_solution(a, b)
    right = True
    for path in paths:
        limit = 30 * rounding + (ITERATION_ERROR if path.stem == "solution_default" else 0)
        right &= verdict(path, "error", norm(read_vector(path) - x) / norm(x), limit)
    return right


def main() -> None:
    command, *folders = sys.argv[1:]
    if command == "write":
        write(Path(folders[0]))
    elif not all([judge(Path(folder)) for folder in folders]):
        sys.exit(1)


if __name__ == "__main__":
    main()
