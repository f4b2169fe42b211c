/* Particles that attract each other: the program of docs/tutorial.md. Every rank knows all the
 * positions, and works out the forces for an equal number of the particles. */

#include <math.h>
#include <mpi.h>
#include <stdio.h>

#ifndef PARTICLES
#define PARTICLES 3000
#endif
#define STEPS 100
#define STEP_TIME 1e-3

static double position[PARTICLES], velocity[PARTICLES], force[PARTICLES];

static int owner(int particle, int ranks)
{
#ifdef IN_TURN
    return particle % ranks;
#else
    return particle * ranks / PARTICLES;
#endif
}

/* Each pair is visited once, since its two forces are equal and opposite. */
static void forces(int rank, int ranks)
{
    for (int i = 0; i < PARTICLES; i++) {
        if (owner(i, ranks) != rank)
            continue;
        for (int j = 0; j < i; j++) {
            double distance = position[j] - position[i];
            double softened = distance * distance + 1;
            double pull = distance / (softened * sqrt(softened));
            force[i] += pull;
            force[j] -= pull;
        }
    }
}

/* Returns the kinetic energy. */
static double move(void)
{
    double energy = 0;
    for (int i = 0; i < PARTICLES; i++) {
        velocity[i] += STEP_TIME * force[i];
        position[i] += STEP_TIME * velocity[i];
        force[i] = 0;
        energy += velocity[i] * velocity[i] / 2;
    }
    return energy;
}

int main(int argc, char **argv)
{
    int rank;
    int ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 0; i < PARTICLES; i++)
        position[i] = i;

    double energy = 0;
    for (int step = 0; step < STEPS; step++) {
        forces(rank, ranks);
        MPI_Allreduce(MPI_IN_PLACE, force, PARTICLES, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        energy = move();
    }
    if (rank == 0)
        printf("kinetic energy %.6f\n", energy);
    return MPI_Finalize();
}
