"""Checks NumPy's and SciPy's dense solvers, as a user's script would call them."""
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import scipy.linalg


def check(left: Any, right: Any) -> None:
    """Compares two matrices to within rounding in the first one's precision."""
    assert np.linalg.norm(left - right) <= 2000 * np.finfo(left.dtype).eps * np.linalg.norm(right)


def run(kind: Any) -> None:
    """Makes each call once."""
    parts = np.random.default_rng(1).standard_normal((2, 60, 45))
    tall = (parts[0] + 1j * parts[1] if np.iscomplexobj(kind(0)) else parts[0]).astype(kind)
    square = tall[:45]
    a = square + square.conj().T
    b = tall.conj().T @ tall + 45 * np.eye(45, dtype=kind)

    check(b @ np.linalg.solve(b, a), a)
    check(b @ scipy.linalg.solve(b, a, assume_a="pos"), a)
    check(b @ scipy.linalg.lu_solve(scipy.linalg.lu_factor(b), a), a)
    factor = np.linalg.cholesky(b)
    check(factor @ factor.conj().T, b)

    values, vectors = np.linalg.eigh(a)
    check(a @ vectors, vectors * values)
    for driver in "ev", "evd", "evr", "evx":
        values, vectors = scipy.linalg.eigh(a, driver=driver)
        check(a @ vectors, vectors * values)
    check(scipy.linalg.eigh(a, subset_by_value=(0, np.inf))[0], values[values > 0])
    check(scipy.linalg.eigh(a, subset_by_index=(3, 7))[0], values[3:8])
    for driver in "gv", "gvd", "gvx":
        values, vectors = scipy.linalg.eigh(a, b, driver=driver)
        check(a @ vectors, b @ vectors * values)

    u, sigma, vh = np.linalg.svd(tall)
    check(u[:, :45] * sigma @ vh, tall)
    check(u.conj().T @ u, np.eye(60))
    u, sigma, vh = scipy.linalg.svd(tall.T, full_matrices=False, lapack_driver="gesvd")
    check(u * sigma @ vh, tall.T)


with ThreadPoolExecutor() as threads:
    list(threads.map(run, [np.float32, np.float64, np.complex64, np.complex128]))
