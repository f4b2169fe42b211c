/* A communicator from each of MPI's constructors, for traffic.c. */
#pragma once

#include "common.h"

enum {
    MAX_RANKS = 64
};

/* Ranks of one colour are in one communicator, or on the two sides of one. */
struct group {
    MPI_Comm communicator;
    int colour, side;
    int is_inter;
};

static struct group by_splitting(int colour)
{
    struct group group = {.colour = colour};
    MPI_Comm_split(WORLD, colour, -rank_in(WORLD), &group.communicator);
    return group;
}

static struct group from_members(int collective)
{
    int members[MAX_RANKS];
    int count = 0;
    int rank = rank_in(WORLD);
    for (int other = size_of(WORLD) - 1; other >= 0; other--)
        if (other % 2 == rank % 2)
            members[count++] = other;
    MPI_Group world;
    MPI_Group chosen;
    struct group group = {.colour = rank % 2};
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, count, members, &chosen);
    if (collective)
        MPI_Comm_create(WORLD, chosen, &group.communicator);
    else
        MPI_Comm_create_group(WORLD, chosen, 7, &group.communicator);
    MPI_Group_free(&chosen);
    MPI_Group_free(&world);
    return group;
}

static struct group with_topology(int kind)
{
    struct group group = {0};
    int size = size_of(WORLD);
    int next = (rank_in(WORLD) + 1) % size;
    int previous = (rank_in(WORLD) + size - 1) % size;
    int one = 1;
    int ends[MAX_RANKS];
    int edges[MAX_RANKS];
    for (int i = 0; i < size; i++) {
        ends[i] = i + 1;
        edges[i] = (i + 1) % size;
    }
    if (kind == 0) {
        MPI_Graph_create(WORLD, size, ends, edges, 0, &group.communicator);
    } else if (kind == 1) {
        MPI_Dist_graph_create_adjacent(WORLD, 1, &previous, &one, 1, &next, &one, MPI_INFO_NULL, 0,
                                       &group.communicator);
    } else {
        int extents[2] = {0, 0};
        int place[2];
        MPI_Comm grid;
        MPI_Dims_create(size, 2, extents);
        MPI_Cart_create(WORLD, 2, extents, (int[]){1, 0}, 1, &grid);
        MPI_Cart_coords(grid, rank_in(grid), 2, place);
        MPI_Cart_sub(grid, (int[]){1, 0}, &group.communicator);
        MPI_Comm_free(&grid);
        group.colour = place[1];
    }
    return group;
}

static struct group across_halves(int kind)
{
    int side = rank_in(WORLD) % 2;
    int last = size_of(WORLD) - 1;
    MPI_Comm half = by_splitting(side).communicator;
    MPI_Comm inter;
    MPI_Intercomm_create(half, 0, WORLD, last % 2 == side ? last - 1 : last, 3, &inter);
    MPI_Comm_free(&half);
    struct group group = {.communicator = inter, .side = side, .is_inter = 1};
    if (kind == 0)
        return group;
    if (kind == 1)
        MPI_Comm_dup(inter, &group.communicator);
    else if (kind == 2)
        MPI_Comm_split(inter, 0, rank_in(WORLD), &group.communicator);
    else
        MPI_Intercomm_merge(inter, side, &group.communicator);
    MPI_Comm_free(&inter);
    return kind == 3 ? (struct group){.communicator = group.communicator} : group;
}

enum {
    GROUP_KINDS = 14
};

static struct group make_group(int kind)
{
    struct group group = {.communicator = WORLD};
    MPI_Request request;
    if (kind == 1) {
        MPI_Comm_dup(WORLD, &group.communicator);
    } else if (kind == 2) {
        MPI_Comm_idup(WORLD, &group.communicator, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (kind == 3) {
        group = by_splitting(rank_in(WORLD) % 3);
    } else if (kind == 4) {
        MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, -rank_in(WORLD), MPI_INFO_NULL,
                            &group.communicator);
    } else if (kind == 5 || kind == 6) {
        group = from_members(kind == 5);
    } else if (kind >= 7 && kind < 10) {
        group = with_topology(kind - 7);
    } else if (kind >= 10) {
        group = across_halves(kind - 10);
    }
    return group;
}
