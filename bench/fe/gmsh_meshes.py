"""Unstructured meshes from Gmsh, for DOLFINx. Each has about as many vertices as is asked for, and
a side at x = 0."""

from collections.abc import Callable
from functools import cache

import gmsh
import numpy as np
from dolfinx.io import gmshio
from dolfinx.mesh import Mesh
from mpi4py import MPI

BLOSSOM_QUADS_ONLY = 3
HOLE_RADIUS = 0.2


def generate(dimension: int, size: float, draw: Callable[[], None]) -> Mesh:
    gmsh.initialize(readConfigFiles=False)
    try:
        gmsh.option.setNumber("General.Terminal", 0)
        gmsh.option.setNumber("Mesh.MeshSizeMin", size)
        gmsh.option.setNumber("Mesh.MeshSizeMax", size)
        draw()
        parts = [tag for _, tag in gmsh.model.getEntities(dimension)]
        gmsh.model.addPhysicalGroup(dimension, parts)
        gmsh.model.mesh.generate(dimension)
        return gmshio.model_to_mesh(gmsh.model, MPI.COMM_SELF, 0, gdim=dimension)[0]
    finally:
        gmsh.finalize()


def draw_plate() -> None:
    """The unit square, with a round hole."""
    occ = gmsh.model.occ
    square, hole = occ.addRectangle(0, 0, 0, 1, 1), occ.addDisk(0.4, 0.5, 0, *[HOLE_RADIUS] * 2)
    occ.cut([(2, square)], [(2, hole)])
    occ.synchronize()


def draw_plate_of_quadrilaterals() -> None:
    draw_plate()
    gmsh.option.setNumber("Mesh.RecombineAll", 1)
    gmsh.option.setNumber("Mesh.RecombinationAlgorithm", BLOSSOM_QUADS_ONLY)


@cache
def triangles(vertices: float) -> Mesh:
    return generate(2, vertices**-0.5, draw_plate)


def quadrilaterals(vertices: float) -> Mesh:
    return generate(2, (0.9 / vertices) ** 0.5, draw_plate_of_quadrilaterals)


@cache
def tetrahedra(vertices: float, length: int = 1) -> Mesh:
    """A bar of unit section, with a bore across each unit of its length."""

    def draw() -> None:
        occ = gmsh.model.occ
        bar = occ.addBox(0, 0, 0, length, 1, 1)
        bores = [occ.addCylinder(i + 0.5, 0, 0.5, 0, 1, 0, HOLE_RADIUS) for i in range(length)]
        occ.cut([(3, bar)], [(3, bore) for bore in bores])
        occ.synchronize()

    return generate(3, (length / vertices) ** (1 / 3), draw)


@cache
def boundary_layer(vertices: float) -> Mesh:
    """Triangles that are 1,000 times as wide as thick at the hole, and grow to the regular size."""
    size = (1.15 / vertices) ** 0.5

    def draw() -> None:
        draw_plate()
        field = gmsh.model.mesh.field
        layer = field.add("BoundaryLayer")
        field.setNumbers(layer, "CurvesList", [tag for _, tag in gmsh.model.getEntities(1)
                                               if gmsh.model.getType(1, tag) != "Line"])
        field.setNumber(layer, "Size", size / 1000)
        field.setNumber(layer, "Ratio", 1.25)
        field.setNumber(layer, "Thickness", 4 * size)
        field.setAsBoundaryLayer(layer)

    return generate(2, size, draw)


def stretched_hexahedra(vertices: float) -> Mesh:
    """Quadrilaterals drawn out into layers, the first about 1,000 times as wide as thick."""
    layers = round(vertices ** (1 / 3))

    def draw() -> None:
        draw_plate_of_quadrilaterals()
        heights = np.expm1(9 * np.arange(1, layers + 1) / layers) / np.expm1(9)
        gmsh.model.occ.extrude(gmsh.model.getEntities(2), 0, 0, 1, [1] * layers, heights, True)
        gmsh.model.occ.synchronize()

    return generate(3, (1.1 * layers / vertices) ** 0.5, draw)
