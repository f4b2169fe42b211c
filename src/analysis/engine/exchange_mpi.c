#include "analysis/engine/exchange_mpi.h"

/* Synchronous, so that a finished send is one that was received. */
static void send_message(struct exchange *exchange, uint32_t to, enum exchange_tag tag,
                         struct buffer *message)
{
    struct mpi_exchange *self = (struct mpi_exchange *)exchange;
    PMPI_Issend(message->data, (int)message->size, MPI_BYTE, (int)to, (int)tag, self->communicator,
                &self->requests[self->count]);
    self->messages[self->count++] = *message;
    *message = (struct buffer){0};
}

static size_t count_unfinished(struct exchange *exchange)
{
    struct mpi_exchange *self = (struct mpi_exchange *)exchange;
    for (size_t i = self->count; i-- > 0;) {
        int done = 0;
        PMPI_Test(&self->requests[i], &done, MPI_STATUS_IGNORE);
        if (done) {
            buffer_free(&self->messages[i]);
            self->count--;
            self->requests[i] = self->requests[self->count];
            self->messages[i] = self->messages[self->count];
        }
    }
    return self->count;
}

/* Without memory the message is still taken, cut to nothing, so that its sender can go on. */
static bool receive_message(struct exchange *exchange, uint32_t from, enum exchange_tag tag,
                            struct buffer *message)
{
    struct mpi_exchange *self = (struct mpi_exchange *)exchange;
    MPI_Status status;
    int found = 0;
    int size = 0;
    PMPI_Iprobe(from == ANY_WORKER ? MPI_ANY_SOURCE : (int)from, (int)tag, self->communicator,
                &found, &status);
    if (!found)
        return false;
    PMPI_Get_count(&status, MPI_BYTE, &size);
    buffer_clear(message);
    uint8_t *room = buffer_reserve(message, (size_t)size);
    message->size = room ? (size_t)size : 0;
    PMPI_Recv(room, (int)message->size, MPI_BYTE, status.MPI_SOURCE, (int)tag, self->communicator,
              MPI_STATUS_IGNORE);
    return true;
}

/* Biased, because some libraries compare unsigned numbers as signed ones. */
static bool try_max(struct exchange *exchange, uint64_t *value)
{
    const uint64_t bias = UINT64_C(1) << 63;
    struct mpi_exchange *self = (struct mpi_exchange *)exchange;
    if (self->max_request == MPI_REQUEST_NULL) {
        self->max = (int64_t)(*value ^ bias);
        PMPI_Iallreduce(MPI_IN_PLACE, &self->max, 1, MPI_INT64_T, MPI_MAX, self->communicator,
                        &self->max_request);
    }
    int done = 0;
    PMPI_Test(&self->max_request, &done, MPI_STATUS_IGNORE);
    if (done)
        *value = (uint64_t)self->max ^ bias;
    return done;
}

void mpi_exchange_open(struct mpi_exchange *exchange, MPI_Comm communicator)
{
    int rank = 0;
    int size = 1;
    PMPI_Comm_rank(communicator, &rank);
    PMPI_Comm_size(communicator, &size);
    PMPI_Comm_set_errhandler(communicator, MPI_ERRORS_RETURN);
    *exchange = (struct mpi_exchange){
        .exchange = {.worker = (uint32_t)rank,
                     .workers = (uint32_t)size,
                     .is_of_processes = true,
                     .send = send_message,
                     .unfinished = count_unfinished,
                     .receive = receive_message,
                     .try_max = try_max},
        .communicator = communicator,
        .max_request = MPI_REQUEST_NULL,
    };
}
