/* Seeded random traffic whose payloads say who sent them. Usage: traffic SEED ROUNDS
 * With an even seed, other threads complete some of the requests.
 *
 * Each rank numbers its sends, and its receives, in the order it posts them. For every message it
 * gets, it writes to "received.RANK": the receive's number, then from the payload the sender, the
 * send's number, the tag and the size. */

#include <pthread.h>
#include <stdint.h>

#include "traffic_completion.h"
#include "traffic_groups.h"

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define HAS_MPI_4_MESSAGES 1
#endif

enum {
    MESSAGES = 40,
    TAGS = 3,
    HEADER_WORDS = 4,
    MAX_WORDS = 20000
};

struct message {
    int from, to, tag, words; /* Ranks on the second side come after those on the first. */
    int receive_number;
    int buffers[2][MAX_WORDS];
};

struct round {
    MPI_Comm communicator;
    int self, peer_offset;
    int any_source, any_tag;
    int request_count;
    MPI_Request requests[MAX_REQUESTS];
    struct message messages[MESSAGES];
};

static int level, world_rank, sends, receives;
static uint64_t own_state;
static FILE *received;

static int draw(uint64_t *state, int bound)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (int)((*state >> 33) % (uint64_t)bound);
}

static int choose(int bound)
{
    return draw(&own_state, bound);
}

static int *stamped(int *buffer, int tag, int words)
{
    memcpy(buffer, (int[]){world_rank, sends++, tag, words * (int)sizeof(int)},
           HEADER_WORDS * sizeof(int));
    return buffer;
}

static void note(int receive_number, const int *payload)
{
    fprintf(received, "%d %d %d %d %d\n", receive_number, payload[0], payload[1], payload[2],
            payload[3]);
}

/* The ways from 7 on need the receive to be posted already. */
static void send_message(struct round *round, struct message *message, int way)
{
    MPI_Datatype type;
    int block = message->words % 2 || choose(2) ? 1 : 2;
    MPI_Type_contiguous(block, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Request *request = &round->requests[round->request_count++];
    *request = MPI_REQUEST_NULL;
    int *buffer = stamped(message->buffers[0], message->tag, message->words);
#define ENVELOPE                                                                                   \
    buffer, message->words / block, type, message->to - round->peer_offset, message->tag,          \
        round->communicator
    __typeof__(MPI_Isend) *const starting[] = {MPI_Isend, MPI_Issend, MPI_Ibsend};
    __typeof__(MPI_Isend) *const persistent[] = {MPI_Send_init, MPI_Ssend_init, MPI_Bsend_init};
    __typeof__(MPI_Send) *const blocking[] = {MPI_Bsend, MPI_Send, MPI_Ssend, MPI_Rsend};
    if (way < 3) {
        starting[way](ENVELOPE, request);
        if (choose(8) == 0)
            MPI_Request_free(request);
    } else if (way < 6) {
        persistent[way - 3](ENVELOPE, request);
        way % 2 ? MPI_Start(request) : MPI_Startall(1, request);
    } else if (way < 10) {
        blocking[way - 6](ENVELOPE);
    } else if (choose(2)) {
        MPI_Rsend_init(ENVELOPE, request);
        MPI_Start(request);
    } else {
        MPI_Irsend(ENVELOPE, request);
    }
    MPI_Type_free(&type);
}

#define PATTERN                                                                                    \
    round->any_source ? MPI_ANY_SOURCE : message->from - round->peer_offset,                       \
        round->any_tag ? MPI_ANY_TAG : message->tag, round->communicator
#define ROOM message->buffers[1], MAX_WORDS, MPI_INT

/* Nothing has been sent yet, so a cancel here must work. */
static void post_receive(struct round *round, struct message *message)
{
    MPI_Request *request = &round->requests[round->request_count++];
    MPI_Request decoy = MPI_REQUEST_NULL;
    static int unused[MAX_WORDS];
    if (choose(5) == 0) {
        receives++;
        MPI_Irecv(unused, MAX_WORDS, MPI_INT, PATTERN, &decoy);
    }
    message->receive_number = receives++;
    if (choose(3) == 0) {
        MPI_Recv_init(ROOM, PATTERN, request);
        MPI_Start(request);
    } else {
        MPI_Irecv(ROOM, PATTERN, request);
    }
    if (decoy != MPI_REQUEST_NULL) {
        MPI_Cancel(&decoy);
        complete_all(choose(COMPLETION_WAYS), choose(2), 1, &decoy);
    }
}

static void receive_now(struct round *round, struct message *message)
{
    MPI_Status status;
    MPI_Message matched;
    int way = choose(5);
    message->receive_number = receives++;
    for (int found = way < 3; !found; sched_yield()) {
        if (way == 3)
            MPI_Iprobe(PATTERN, &found, &status);
        else
            MPI_Improbe(PATTERN, &found, &matched, MPI_STATUS_IGNORE);
    }
    if (way == 1)
        MPI_Probe(PATTERN, &status);
    if (way == 2)
        MPI_Mprobe(PATTERN, &matched, &status);
    if (way == 2)
        MPI_Mrecv(ROOM, &matched, MPI_STATUS_IGNORE);
    else if (way == 4)
        MPI_Imrecv(ROOM, &matched, &round->requests[round->request_count++]);
    else
        MPI_Recv(ROOM, PATTERN, choose(2) ? &status : MPI_STATUS_IGNORE);
}

static void plan_round(struct round *round, const struct group *group, uint64_t state)
{
    int sizes[2] = {size_of(group->communicator), size_of(group->communicator)};
    if (group->is_inter)
        MPI_Comm_remote_size(group->communicator, &sizes[!group->side]);
    const int offsets[2] = {0, group->is_inter ? sizes[0] : 0};
    round->communicator = group->communicator;
    round->self = offsets[group->side] + rank_in(group->communicator);
    round->peer_offset = offsets[!group->side];
    round->any_source = choose(2);
    round->any_tag = choose(2);
    round->request_count = 0;
    for (struct message *message = round->messages; message < round->messages + MESSAGES;
         message++) {
        int side = draw(&state, 2);
        message->from = offsets[side] + draw(&state, sizes[side]);
        message->to = offsets[!side] + draw(&state, sizes[!side]);
        message->tag = draw(&state, TAGS);
        message->words = HEADER_WORDS + (draw(&state, 10) ? draw(&state, 3) : MAX_WORDS / 2);
    }
}

static void *complete_round(void *round)
{
    complete_all(choose(COMPLETION_WAYS), choose(2), ((struct round *)round)->request_count,
                 ((struct round *)round)->requests);
    return NULL;
}

static void play_round(struct round *round, int posted_first)
{
    struct message *const first = round->messages;
    struct message *const end = first + MESSAGES;
    for (struct message *message = end; posted_first && message-- > first;)
        if (message->to == round->self)
            post_receive(round, message);
    MPI_Barrier(WORLD);
    for (struct message *message = first; message < end; message++)
        if (message->from == round->self)
            send_message(round, message, choose(posted_first ? 11 : 7));
    for (struct message *message = first; !posted_first && message < end; message++)
        if (message->to == round->self)
            receive_now(round, message);

    MPI_Irecv(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD, &round->requests[round->request_count++]);
    MPI_Isend(first, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &round->requests[round->request_count++]);
    pthread_t other;
    if (level == MPI_THREAD_MULTIPLE && choose(2))
        REQUIRE(pthread_create(&other, NULL, complete_round, round) == 0 &&
                pthread_join(other, NULL) == 0);
    else
        complete_round(round);
    for (struct message *message = first; message < end; message++)
        if (message->to == round->self)
            note(message->receive_number, message->buffers[1]);
    MPI_Barrier(WORLD);
}

#ifdef HAS_MPI_4_MESSAGES
static void shift_in_partitions(int *out, int *in, int next, int previous)
{
    MPI_Request requests[2];
    MPI_Psend_init(out, 2, HEADER_WORDS / 2, MPI_INT, next, 9, WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Precv_init(in, 2, HEADER_WORDS / 2, MPI_INT, previous, 9, WORLD, MPI_INFO_NULL,
                   &requests[1]);
    MPI_Startall(2, requests);
    MPI_Pready_range(0, 1, requests[0]);
    complete_all(3, 1, 2, requests);
}
#endif

/* A send fails, and the one after it is too long for its receive. */
static void shift_with_errors(int *out, int *in, int next, int previous)
{
    int longer[2 * HEADER_WORDS] = {0};
    MPI_Request request;
    memcpy(longer, out, HEADER_WORDS * sizeof(int));
    longer[3] = sizeof longer;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    REQUIRE(MPI_Send(out, -1, MPI_INT, next, 9, WORLD) != MPI_SUCCESS);
    MPI_Irecv(in, HEADER_WORDS, MPI_INT, previous, MPI_ANY_TAG, WORLD, &request);
    MPI_Send(longer, 2 * HEADER_WORDS, MPI_INT, next, 9, WORLD);
    REQUIRE(MPI_Wait(&request, MPI_STATUS_IGNORE) != MPI_SUCCESS);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    /* MPI need not deliver any of it, so the header follows by another way. */
    int *headers = calloc((size_t)size_of(WORLD), HEADER_WORDS * sizeof(int));
    MPI_Allgather(longer, HEADER_WORDS, MPI_INT, headers, HEADER_WORDS, MPI_INT, WORLD);
    memcpy(in, headers + (size_t)previous * HEADER_WORDS, HEADER_WORDS * sizeof(int));
    free(headers);
}

/* Every rank sends to the next, in one of the ways that both send and receive. */
static void shift(int way)
{
    int out[HEADER_WORDS];
    int in[HEADER_WORDS];
    int next = (world_rank + 1) % size_of(WORLD);
    int previous = (world_rank + size_of(WORLD) - 1) % size_of(WORLD);
    MPI_Request request;
    stamped(out, 9, HEADER_WORDS);
    if (way == 0) {
        memcpy(in, out, sizeof in);
        MPI_Sendrecv_replace(in, HEADER_WORDS, MPI_INT, next, 9, previous, MPI_ANY_TAG, WORLD,
                             MPI_STATUS_IGNORE);
    } else if (way == 1) { /* The message is there before the cancel, which therefore fails. */
        MPI_Irecv(in, HEADER_WORDS, MPI_INT, MPI_ANY_SOURCE, 9, WORLD, &request);
        MPI_Ssend(out, HEADER_WORDS, MPI_INT, next, 9, WORLD);
        MPI_Barrier(WORLD);
        MPI_Cancel(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (way == 5) {
        shift_with_errors(out, in, next, previous);
#ifdef HAS_MPI_4_MESSAGES
    } else if (way == 2) {
        MPI_Isendrecv(out, HEADER_WORDS, MPI_INT, next, 9, in, HEADER_WORDS, MPI_INT, previous, 9,
                      WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (way == 3) {
        shift_in_partitions(out, in, next, previous);
#endif
#if MPI_VERSION >= 4
    } else if (way == 4) {
        MPI_Irecv_c(in, HEADER_WORDS, MPI_INT, previous, 9, WORLD, &request);
        MPI_Send_c(out, HEADER_WORDS, MPI_INT, next, 9, WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
#endif
    } else {
        MPI_Sendrecv(out, HEADER_WORDS, MPI_INT, next, 9, in, HEADER_WORDS, MPI_INT, MPI_ANY_SOURCE,
                     9, WORLD, MPI_STATUS_IGNORE);
    }
    note(receives++, in);
    MPI_Barrier(WORLD);
}

int main(int argc, char **argv)
{
    static struct round round;
    static char attached[2 * sizeof round];
    char name[32];
    REQUIRE(argc == 3);
    const uint64_t seed = strtoull(argv[1], NULL, 10);
    MPI_Init_thread(&argc, &argv, seed % 2 ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE, &level);
    MPI_Buffer_attach(attached, sizeof attached);
    world_rank = rank_in(WORLD);
    own_state = seed * 1000 + (uint64_t)world_rank;
    snprintf(name, sizeof name, "received.%d", world_rank);
    received = fopen(name, "w");
    REQUIRE(received);

    uint64_t shared_state = seed;
    for (int number = 0; number < strtol(argv[2], NULL, 10); number++) {
        struct group group = make_group(number % GROUP_KINDS);
        plan_round(&round, &group, (uint64_t)draw(&shared_state, 1 << 30) + (uint64_t)group.colour);
        play_round(&round, draw(&shared_state, 2));
        if (group.communicator != WORLD)
            MPI_Comm_free(&group.communicator);
        shift(number % 7);
    }
    fclose(received);
    MPI_Finalize();
    return 0;
}
