"""Solves Bratu's equation with PETSc's Newton method, which calls back into Python."""

import numpy
from petsc4py import PETSc

SIDE = 200

grid = PETSc.DMDA().create([SIDE, SIDE], stencil_width=1, boundary_type=("ghosted", "ghosted"))
with_halo = grid.createLocalVec()


def residual(solver, guess, result):
    grid.globalToLocal(guess, with_halo)
    u = with_halo.array_r.reshape(grid.getGhostCorners()[1][::-1])
    inner = u[1:-1, 1:-1]
    neighbours = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
    result.array = (4 * inner - neighbours - 6 * numpy.exp(inner) / (SIDE + 1) ** 2).ravel()


solver = PETSc.SNES().create()
solver.setDM(grid)
solver.setFunction(residual, grid.createGlobalVec())
solver.getKSP().setType("cg")
solution = grid.createGlobalVec()
solver.solve(None, solution)
assert solver.getConvergedReason() > 0
PETSc.Sys.Print("result", solver.getIterationNumber(), solution.norm())
