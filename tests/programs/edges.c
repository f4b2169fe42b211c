/* The unusual corners of MPI, on two ranks. Usage: edges SCENARIO */

#include <setjmp.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common.h"

static int rank, data[1024];
static char *program;

static int class_of(int code)
{
    int class;
    MPI_Error_class(code, &class);
    return class;
}

/* Three messages do not fit, and a fourth follows them on the same channel. */
static void truncate_into(MPI_Status *statuses)
{
    MPI_Request request;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int i = 0; i < 4 && rank == 0; i++)
        MPI_Send(data, 10 + i, MPI_INT, 1, 0, WORLD);
    if (rank == 0)
        return;
    REQUIRE(class_of(MPI_Recv(data, 2, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE)) ==
            MPI_ERR_TRUNCATE);
    MPI_Irecv(data, 2, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &request);
    REQUIRE(class_of(MPI_Wait(&request, MPI_STATUS_IGNORE)) == MPI_ERR_TRUNCATE);
    MPI_Irecv(data, 2, MPI_INT, 0, MPI_ANY_TAG, WORLD, &request);
    REQUIRE(class_of(MPI_Waitall(1, &request, statuses)) == MPI_ERR_IN_STATUS);
    REQUIRE(MPI_Recv(data, 20, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE) == MPI_SUCCESS);
}

static void truncated(void)
{
    truncate_into(MPI_STATUSES_IGNORE);
}

static void truncated_with_statuses(void)
{
    truncate_into(&(MPI_Status){0});
}

static void failed(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    REQUIRE(MPI_Send(data, 1, MPI_INT, 99, 0, WORLD) != MPI_SUCCESS);
    REQUIRE(MPI_Send(data, 1, MPI_DATATYPE_NULL, 0, 0, WORLD) != MPI_SUCCESS);
    REQUIRE(MPI_Send(data, 1, MPI_INT, 0, 0, MPI_COMM_NULL) != MPI_SUCCESS);
    REQUIRE(MPI_Irecv(data, -1, MPI_INT, 0, 0, WORLD, &(MPI_Request){0}) != MPI_SUCCESS);
    REQUIRE(MPI_Bcast(data, 1, MPI_INT, 99, WORLD) != MPI_SUCCESS);
    REQUIRE(MPI_Waitall(-1, NULL, MPI_STATUSES_IGNORE) != MPI_SUCCESS);
    MPI_Sendrecv_replace(data, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
}

/* 2 GiB and 1 MiB, from and into one small piece of memory that is mapped over and over. */
static void huge(void)
{
    enum {
        PIECE = 1 << 20,
        PIECES = 2049
    };
    int file = memfd_create("piece", 0);
    char *all = mmap(NULL, (size_t)PIECE * PIECES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(all != MAP_FAILED && ftruncate(file, PIECE) == 0);
    for (size_t i = 0; i < PIECES; i++)
        REQUIRE(mmap(all + i * PIECE, PIECE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file,
                     0) != MAP_FAILED);
    MPI_Datatype piece;
    MPI_Type_contiguous(PIECE, MPI_BYTE, &piece);
    MPI_Type_commit(&piece);
    if (rank == 0)
        MPI_Send(all, PIECES, piece, 1, 0, WORLD);
    else
        MPI_Recv(all, PIECES, piece, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&piece);
}

static void freed_wildcard(void)
{
    MPI_Request request;
    if (rank == 1) {
        MPI_Irecv(data + 1, 1, MPI_INT, MPI_ANY_SOURCE, 5, WORLD, &request);
        MPI_Request_free(&request);
        MPI_Recv(data, 1, MPI_INT, 0, 5, WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(data, 1, MPI_INT, 0, 6, WORLD, MPI_STATUS_IGNORE);
    }
    for (int i = 0; i < 3 && rank == 0; i++)
        MPI_Send(data, 1, MPI_INT, 1, i < 2 ? 5 : 6, WORLD);
}

static void overtaking(void)
{
    MPI_Info info;
    MPI_Comm loose;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_assert_allow_overtaking", "true");
    MPI_Comm_dup_with_info(WORLD, info, &loose);
    MPI_Sendrecv_replace(data, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, loose, MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(data, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Comm_free(&loose);
    MPI_Info_free(&info);
}

static void freed_communicator(void)
{
    MPI_Comm reversed;
    MPI_Request requests[2];
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Irecv(data, 1, MPI_INT, MPI_ANY_SOURCE, 0, reversed, &requests[0]);
    MPI_Isend(data + 1, 1, MPI_INT, rank, 0, reversed, &requests[1]);
    MPI_Barrier(reversed);
    MPI_Comm_free(&reversed);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void wildcard_exchange(void)
{
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
    MPI_Request request;
    MPI_Isendrecv_replace(data, 1, MPI_INT, 1 - rank, 4, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD,
                          &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(data, 2, MPI_INT, 1 - rank, 4, 1 - rank, 4, WORLD, MPI_STATUS_IGNORE);
    printf("exchanged\n");
#endif
}

static jmp_buf escape;

static void leave_by_jumping(MPI_Comm *communicator, int *code, ...)
{
    MPI_Comm_size(*communicator, code);
    longjmp(escape, 1);
}

static __attribute__((noinline)) void deeper(void)
{
    volatile char room[4096];
    room[0] = 0;
    MPI_Barrier(WORLD);
    room[1] = room[0];
}

static void jump(void)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(leave_by_jumping, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    if (!setjmp(escape))
        MPI_Send(data, 1, MPI_INT, 99, 0, WORLD);
    deeper();
}

static void jump_from_receive(void)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(leave_by_jumping, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    if (rank == 0)
        MPI_Send(data, 10, MPI_INT, 1, 0, WORLD);
    else if (!setjmp(escape))
        MPI_Recv(data, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    deeper();
}

/* Ends in a tail call, which seems to come from MPI itself. */
static int on_free(MPI_Comm communicator, int key, void *value, void *state)
{
    (void)communicator, (void)key, (void)value, (void)state;
    return MPI_Barrier(WORLD);
}

static void callback(void)
{
    int key;
    MPI_Comm copy;
    MPI_Comm_dup(WORLD, &copy);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_free, &key, NULL);
    MPI_Comm_set_attr(copy, key, NULL);
    MPI_Comm_free(&copy);
}

static void spawn(void)
{
    MPI_Comm other;
    MPI_Comm_get_parent(&other);
    if (other != MPI_COMM_NULL) {
        for (int i = 0; i < 6; i++)
            MPI_Recv(data, 1, MPI_INT, MPI_ANY_SOURCE, 0, other, MPI_STATUS_IGNORE);
        MPI_Send(data, 1, MPI_INT, 0, 0, other);
    } else {
        MPI_Comm_spawn(program, (char *[]){"spawn", NULL}, 1, MPI_INFO_NULL, 0, WORLD, &other,
                       MPI_ERRCODES_IGNORE);
        for (int i = 0; i < 3; i++)
            MPI_Send(data, 1, MPI_INT, 0, 0, other);
        if (rank == 0)
            MPI_Recv(data, 1, MPI_INT, 0, 0, other, MPI_STATUS_IGNORE);
    }
    MPI_Barrier(other);
    MPI_Comm_disconnect(&other);
}

static void one_sided(void)
{
    static int exposed[64];
    const int other = 1 - rank;
    MPI_Comm reversed;
    MPI_Win window;
    MPI_Group world;
    MPI_Group peer;
    MPI_Request request;
    MPI_Comm_split(WORLD, 0, -rank, &reversed); /* There, the other rank has this one's number. */
    MPI_Win_create(exposed, sizeof exposed, sizeof(int), MPI_INFO_NULL, reversed, &window);
    MPI_Win_set_name(window, "halo");
    MPI_Win_fence(0, window);
    MPI_Put(data, 3, MPI_INT, rank, 0, 3, MPI_INT, window);
    MPI_Put(data, 3, MPI_INT, MPI_PROC_NULL, 0, 3, MPI_INT, window);
    MPI_Get(data + 8, 5, MPI_INT, rank, 8, 5, MPI_INT, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);

    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, window);
    MPI_Accumulate(data, 2, MPI_INT, rank, 0, 2, MPI_INT, MPI_SUM, window);
    MPI_Fetch_and_op(NULL, data + 8, MPI_INT, rank, 4, MPI_NO_OP, window);
    MPI_Win_unlock(rank, window);

    MPI_Win_lock_all(0, window);
    MPI_Rput(data, 7, MPI_INT, other, 20, 7, MPI_INT, window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_flush_all(window);
    MPI_Win_unlock_all(window);

    MPI_Barrier(WORLD);
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 1, &other, &peer);
    MPI_Win_post(peer, 0, window);
    MPI_Win_start(peer, 0, window);
    MPI_Put(data, 1, MPI_INT, rank, 0, 1, MPI_INT, window);
    MPI_Win_complete(window);
    MPI_Win_wait(window);
    MPI_Win_free(&window);
}

static void files(void)
{
    MPI_File file;
    MPI_Request request;
    MPI_File_open(WORLD, "out, put.dat", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_write_at_all(file, 100L * rank, data, 100, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_iwrite_at(file, 200 + 50L * rank, data, 50, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_write_at_all_begin(file, 300 + 10L * rank, data, 10, MPI_INT);
    MPI_File_write_at_all_end(file, data, MPI_STATUS_IGNORE);
    MPI_File_close(&file);

    /* The file ends after 20 of these. */
    MPI_File_open(MPI_COMM_SELF, "out, put.dat", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    MPI_Barrier(WORLD);
    MPI_File_read_at(file, 300 * sizeof(int), data, 500, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"truncated", truncated},
        {"truncated_with_statuses", truncated_with_statuses},
        {"failed", failed},
        {"huge", huge},
        {"freed_wildcard", freed_wildcard},
        {"overtaking", overtaking},
        {"freed_communicator", freed_communicator},
        {"jump", jump},
        {"jump_from_receive", jump_from_receive},
        {"callback", callback},
        {"spawn", spawn},
        {"one_sided", one_sided},
        {"files", files},
        {"wildcard_exchange", wildcard_exchange},
        {0},
    };
    program = argv[0];
    MPI_Init(&argc, &argv);
    rank = rank_in(WORLD);
    play(scenarios, argv[1]);
    MPI_Finalize();
    return 0;
}
