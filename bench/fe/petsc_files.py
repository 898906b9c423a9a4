"""PETSc's binary files of real matrices and vectors, with 32-bit indices."""

from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# What a problem's folder holds, by the stem of each file. Each row of an array is a vector.
Files: TypeAlias = dict[str, sp.spmatrix | Array]

MATRIX_CLASS = 1211216
VECTOR_CLASS = 1211214
INTEGER = ">i4"
REAL = ">f8"


def rigid_motions(points: Array) -> Array:
    """What nullspace.bin holds, for points in three dimensions."""
    translations = [np.tile(axis, len(points)) for axis in np.eye(3)]
    rotations = [np.cross(axis, points).ravel() for axis in np.eye(3)]
    return np.linalg.qr(np.array(translations + rotations).T)[0].T


def write_matrix(path: Path, matrix: sp.spmatrix) -> None:
    csr = sp.csr_matrix(matrix).sorted_indices()
    with path.open("wb") as file:
        for integers in ([MATRIX_CLASS, *csr.shape, csr.nnz], np.diff(csr.indptr), csr.indices):
            np.asarray(integers, INTEGER).tofile(file)
        csr.data.astype(REAL).tofile(file)


def write_vectors(path: Path, vectors: Array) -> None:
    with path.open("wb") as file:
        for vector in np.atleast_2d(vectors):
            np.asarray([VECTOR_CLASS, len(vector)], INTEGER).tofile(file)
            vector.astype(REAL).tofile(file)


def write_folder(folder: Path, files: Files) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for stem, item in files.items():
        write = write_matrix if sp.issparse(item) else write_vectors
        write(folder / f"{stem}.bin", item)


def read_matrix(path: Path) -> sp.csr_matrix:
    with path.open("rb") as file:
        _, rows, columns, entries = np.fromfile(file, INTEGER, 4)
        starts = np.r_[0, np.cumsum(np.fromfile(file, INTEGER, rows))]
        indices = np.fromfile(file, INTEGER, entries).astype(np.int32)
        values = np.fromfile(file, REAL, entries).astype(float)
    return sp.csr_matrix((values, indices, starts), (rows, columns))


def read_vector(path: Path) -> Array:
    """The file's first vector."""
    with path.open("rb") as file:
        _, length = np.fromfile(file, INTEGER, 2)
        return np.fromfile(file, REAL, length).astype(float)
