/* Solves Poisson's equation on a square with PETSc's conjugate gradients. */

#include <petscksp.h>

#ifndef SIDE
#define SIDE 300
#endif

static PetscErrorCode fill_row(Mat matrix, PetscInt row)
{
    PetscInt x = row % SIDE, y = row / SIDE;
    /* PETSc ignores negative columns. */
    PetscInt columns[] = {row, x > 0 ? row - 1 : -1, x < SIDE - 1 ? row + 1 : -1,
                          y > 0 ? row - SIDE : -1, y < SIDE - 1 ? row + SIDE : -1};
    PetscScalar values[] = {4, -1, -1, -1, -1};

    return MatSetValues(matrix, 1, &row, 5, columns, values, INSERT_VALUES);
}

int main(int argc, char **argv)
{
    Mat matrix;
    Vec solution, load;
    KSP solver;
    PetscInt first, end, iterations;
    PetscReal norm;

    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, SIDE * SIDE, SIDE * SIDE,
                           5, NULL, 2, NULL, &matrix));
    PetscCall(MatGetOwnershipRange(matrix, &first, &end));
    for (PetscInt row = first; row < end; row++)
        PetscCall(fill_row(matrix, row));
    PetscCall(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY));
    PetscCall(MatCreateVecs(matrix, &solution, &load));
    PetscCall(VecSet(load, 1));

    PetscCall(KSPCreate(PETSC_COMM_WORLD, &solver));
    PetscCall(KSPSetOperators(solver, matrix, matrix));
    PetscCall(KSPSetType(solver, KSPCG));
    PetscCall(KSPSetTolerances(solver, 1e-12, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
    PetscCall(KSPSolve(solver, load, solution));
    PetscCall(KSPGetIterationNumber(solver, &iterations));
    PetscCall(VecNorm(solution, NORM_2, &norm));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "result %d %.17g\n", (int)iterations, (double)norm));

    PetscCall(KSPDestroy(&solver));
    PetscCall(VecDestroy(&load));
    PetscCall(VecDestroy(&solution));
    PetscCall(MatDestroy(&matrix));
    return PetscFinalize();
}
