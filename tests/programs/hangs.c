/* Jobs that hang, and jobs that only seem to. Usage: hangs SCENARIO [ROUNDS]
 *
 * Each first passes messages round, so that no channel starts from zero. A job that is only slow
 * goes on once the file `go` exists. */

#include <pthread.h>
#include <unistd.h>

#include "common.h"
#include "patience.h"

#define LARGE (1 << 22) /* No library buffers a message of this size. */
#define IGNORE MPI_STATUS_IGNORE

static int rank, ranks, next, previous;
static char out[LARGE], in[LARGE];

static void until_told(void)
{
    wait_for_file("go");
}

static void receive(int source, int tag)
{
    MPI_Recv(in, LARGE, MPI_CHAR, source, tag, WORLD, IGNORE); /* the receive */
}

static void send(int destination, int tag)
{
    MPI_Send(out, 1, MPI_CHAR, destination, tag, WORLD);
}

static MPI_Request post(int source, int tag)
{
    static char slots[8];
    static int used;
    MPI_Request request;
    MPI_Irecv(&slots[used++ % 8], 1, MPI_CHAR, source, tag, WORLD, &request);
    return request;
}

static void warm_up(long rounds)
{
    for (long i = 0; i < rounds; i++) {
        int tag = i % 2 ? 7 : (int)(100 + i % 30000);
        MPI_Request requests[2] = {post(i % 3 ? previous : MPI_ANY_SOURCE, tag)};
        MPI_Isend(out, 1, MPI_CHAR, next, tag, WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Request never = post(previous, 7);
    MPI_Cancel(&never);
    MPI_Wait(&never, IGNORE);
    MPI_Barrier(WORLD);
}

/* Deadlocks. */

static void ring(void)
{
    receive(previous, 7);
}

static void two_and_a_bystander(void)
{
    if (rank < 2)
        receive(1 - rank, 7);
    else
        receive(MPI_ANY_SOURCE, MPI_ANY_TAG);
}

static void sends(void)
{
    MPI_Send(out, LARGE, MPI_CHAR, next, 7, WORLD); /* the large send */
}

static void wrong_tag(void)
{
    MPI_Sendrecv(out, 1, MPI_CHAR, next, 5, in, 1, MPI_CHAR, previous, 6, WORLD, IGNORE);
}

static void wrong_communicator(void)
{
    MPI_Comm copy;
    MPI_Comm_dup(WORLD, &copy);
    MPI_Send(out, 1, MPI_CHAR, next, 7, copy);
    receive(previous, 7);
}

static void one_message_short(void)
{
    MPI_Request requests[] = {post(previous, 7), MPI_REQUEST_NULL, post(previous, 7),
                              post(previous, 8)};
    send(next, 7);
    send(next, 8);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static void halo_without_a_receive(void)
{
    MPI_Request requests[2] = {post(previous, 7)};
    send(next, 7);
    MPI_Isend(out, LARGE, MPI_CHAR, next, 9, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void missed_collective(void)
{
    if (rank == 2)
        receive(0, 7);
    else
        MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD);
}

static void missed_split(void)
{
    MPI_Comm made;
    if (rank == 0)
        MPI_Comm_split(WORLD, 0, 0, &made);
    else
        MPI_Ssend(out, 1, MPI_CHAR, 0, 7, WORLD);
}

static void different_collectives(void)
{
    if (rank == 0)
        MPI_Barrier(WORLD);
    else
        MPI_Bcast(in, 1, MPI_CHAR, 0, WORLD);
}

static void blocking_meets_non_blocking(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0)
        MPI_Ibarrier(WORLD, &request);
    else
        MPI_Barrier(WORLD);
    MPI_Wait(&request, IGNORE);
}

static void different_requests(void)
{
    MPI_Request request;
    if (rank == 0)
        MPI_Ibcast(in, 1, MPI_INT, 1, WORLD, &request);
    else
        MPI_Ireduce(out, in, 1, MPI_INT, MPI_SUM, 1, WORLD, &request);
    MPI_Wait(&request, IGNORE);
}

/* Rank 0 only has to send, so it leaves its call and ends. */
static void left_another_collective(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0)
        MPI_Ibcast(in, 1, MPI_INT, 0, WORLD, &request);
    else
        MPI_Bcast(in, 1, MPI_INT, 0, WORLD);
    MPI_Wait(&request, IGNORE);
}

static void different_roots(void)
{
    MPI_Bcast(in, 1, MPI_INT, next, WORLD);
}

/* If the library lets the two pass each other, rank 0 is stuck in its next call. */
static void fence_meets_free(void)
{
    MPI_Win window;
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, WORLD, &(void *){NULL}, &window);
    if (rank == 0)
        MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

/* Each rank's only message goes to its first receive. */
static void wildcard_takes_the_message(void)
{
    post(rank ? previous : MPI_ANY_SOURCE, rank ? MPI_ANY_TAG : 5);
    send(next, 5);
    receive(previous, 5);
}

static void crossed_communicators(void)
{
    MPI_Comm copy;
    MPI_Request request;
    MPI_Comm_dup(WORLD, &copy);
    MPI_Ibarrier(rank ? copy : WORLD, &request);
    MPI_Wait(&request, IGNORE);
}

static void finalized_peer(void)
{
    if (rank == 0)
        send(1, 7);
    for (int i = 0; i < 2 && rank == 1; i++)
        receive(0, 7);
    if (rank == 2)
        receive(1, 7);
}

static void *receive_in_thread(void *unused)
{
    MPI_Request request = post(previous, 8);
    MPI_Wait(&request, IGNORE);
    return unused;
}

static void threads_all_stuck(void)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, receive_in_thread, NULL) == 0);
    MPI_Request requests[] = {post(previous, 7), post(previous, 9)};
    MPI_Waitany(2, requests, &(int){0}, IGNORE);
}

/* Rank 0 is stuck for good in the first, whatever rank 2 does, and not in the second. */
static void all_or_any(int all)
{
    if (rank == 0) {
        MPI_Request requests[] = {post(1, 7), post(2, 7)};
        if (!all)
            MPI_Waitany(2, requests, &(int){0}, IGNORE);
        if (!all)
            send(1, 7);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    } else if (rank == 1) {
        receive(0, 7);
        send(0, 7);
    } else {
        until_told();
        send(0, 7);
    }
}

static void wait_all(void)
{
    all_or_any(1);
}

/* Slow jobs. */

static void wait_any(void)
{
    all_or_any(0);
}

static void any_source(void)
{
    if (rank == 0) {
        receive(MPI_ANY_SOURCE, 7);
        send(1, 7);
    } else if (rank == 1) {
        receive(0, 7);
    } else {
        until_told();
        send(0, 7);
    }
}

/* Rank 1's message has gone to the wildcard, and rank 2 will send one for the other receive. */
static void wildcard_leaves_a_message(void)
{
    if (rank == 0) {
        MPI_Request requests[] = {post(MPI_ANY_SOURCE, 5), post(2, 5)};
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        return;
    }
    if (rank == 2)
        until_told();
    send(0, 5);
}

static void late_to_a_collective(void)
{
    if (rank == 1)
        until_told();
    MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD);
}

/* By the letter of the standard rank 0 waits for rank 1 too, but its small send was buffered. */
static void buffered_send(void)
{
    if (rank == 0) {
        MPI_Request requests[2] = {post(2, 7)};
        MPI_Send_init(out, 1, MPI_CHAR, 1, 8, WORLD, &requests[1]);
        MPI_Start(&requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        MPI_Request_free(&requests[1]);
        send(1, 7);
    } else if (rank == 1) {
        receive(0, 7);
        receive(0, 8);
    } else {
        until_told();
        send(0, 7);
    }
}

static void hold_up(MPI_Comm *communicator, int *code, ...)
{
    (void)communicator, (void)code;
    until_told();
}

/* Each is inside a receive from the other, whose message was sent: as if it were very slow. */
static void message_in_flight(void)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(hold_up, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Send(out, 2, MPI_CHAR, next, 7, WORLD);
    MPI_Recv(in, 1, MPI_CHAR, previous, 7, WORLD, IGNORE);
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI_User_function.
static void slow_sum(void *from, void *to, int *count, MPI_Datatype *type)
{
    (void)from, (void)to, (void)count, (void)type;
    until_told();
}

static void slow_collective(void)
{
    MPI_Op sum;
    MPI_Op_create(slow_sum, 1, &sum);
    MPI_Allreduce(out, in, 1, MPI_INT, sum, WORLD);
}

/* Rank 1 has left the reduction and waits for its root, which has another collective open. */
static void slow_root(void)
{
    MPI_Op sum;
    MPI_Comm reversed;
    MPI_Request request;
    MPI_Op_create(slow_sum, 1, &sum);
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Ibarrier(reversed, &request);
    MPI_Reduce(out, in, 1, MPI_INT, sum, 1, reversed);
    MPI_Wait(&request, IGNORE);
    MPI_Barrier(WORLD);
}

static MPI_Comm beside;

static int copy_slowly(MPI_Comm old, int key, void *state, void *value, void *copy, int *is_copied)
{
    (void)old, (void)key, (void)state, (void)value, (void)copy;
    if (rank)
        until_told();
    MPI_Barrier(beside);
    *is_copied = 0;
    return MPI_SUCCESS;
}

/* Rank 0 waits for rank 1 in a barrier, and both are inside MPI_Comm_dup. */
static void slow_callback(void)
{
    int key;
    MPI_Comm copy;
    MPI_Comm_dup(WORLD, &beside);
    MPI_Comm_create_keyval(copy_slowly, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(WORLD, key, NULL);
    MPI_Comm_dup(WORLD, &copy);
}

static void polling(void)
{
    MPI_Request request = post(previous, 7);
    for (int done = 0; access("go", F_OK) != 0; rest(0.001))
        if (rank)
            MPI_Test(&request, &done, IGNORE); /* the poll */
        else
            MPI_Iprobe(previous, 8, WORLD, &done, IGNORE);
    send(next, 7);
    MPI_Wait(&request, IGNORE);
}

static void *send_when_told(void *unused)
{
    until_told();
    send(next, 7);
    return unused;
}

static void threads_one_asleep(void)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, send_when_told, NULL) == 0);
    receive(previous, 7);
    REQUIRE(pthread_join(thread, NULL) == 0);
}

int main(int argc, char **argv)
{
#define NAMED(function)                                                                            \
    {                                                                                              \
#function, function                                                                        \
    }
    static const struct scenario scenarios[] = {
        NAMED(ring),
        NAMED(two_and_a_bystander),
        NAMED(sends),
        NAMED(wrong_tag),
        NAMED(wrong_communicator),
        NAMED(one_message_short),
        NAMED(halo_without_a_receive),
        NAMED(missed_collective),
        NAMED(missed_split),
        NAMED(different_collectives),
        NAMED(blocking_meets_non_blocking),
        NAMED(different_requests),
        NAMED(left_another_collective),
        NAMED(different_roots),
        NAMED(fence_meets_free),
        NAMED(wildcard_takes_the_message),
        NAMED(crossed_communicators),
        NAMED(finalized_peer),
        NAMED(threads_all_stuck),
        NAMED(wait_all),
        NAMED(wait_any),
        NAMED(any_source),
        NAMED(wildcard_leaves_a_message),
        NAMED(late_to_a_collective),
        NAMED(buffered_send),
        NAMED(message_in_flight),
        NAMED(slow_collective),
        NAMED(slow_root),
        NAMED(slow_callback),
        NAMED(polling),
        NAMED(threads_one_asleep),
        {0},
    };
    REQUIRE(argc > 1);
    const int wanted = strstr(argv[1], "threads") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    MPI_Init_thread(&argc, &argv, wanted, &(int){0});
    rank = rank_in(WORLD);
    ranks = size_of(WORLD);
    next = (rank + 1) % ranks;
    previous = (rank + ranks - 1) % ranks;
    warm_up(argc > 2 ? strtol(argv[2], NULL, 10) : 12);
    wait_gently();
    play(scenarios, argv[1]);
    MPI_Finalize();
    return 0;
}
