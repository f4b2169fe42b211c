/* One thread's recorder. Adding an event takes no lock, allocation or system call. */
#pragma once

#include "core/process/clock.h"
#include "core/record/message_counting.h"
#include "trace/live.h"
#include "trace/sample.h"
#include "trace/thread_calls.h"
#include "trace/totals.h"
#include "util/hash.h"

#define RECORDER_SITES 512U
#define RECORDER_CACHED_CALL_BITS 8
#define RECORDER_INDEX_BITS (SIGNATURE_BITS + 1)

struct known_site {
    uint64_t address, code_address;
};

/* See wrappers/mpi/call_site_cache.h. */
struct cached_call {
    uint64_t
        return_address; /* Zero once it is forgotten. The rest stays, for a call in progress. */
    uint64_t amount, envelope, communicator, datatype;
    const uint64_t *identity, *known; /* In the entries of those two handles. */
    uint64_t known_then;
    struct signature signature;
    uint32_t place; /* Of the signature in the open chunk. */
};

/* The requests that the current call was given, if it takes an array of them. */
struct awaited {
    struct buffer
        memory;    /* Begins with their copies, or else their handles. Moved under `closing`. */
    size_t places; /* How many requests that has room for. */
    int count;
};

/* How far the thread is in a loop that reads one place of a window. See wrappers/mpi/windows.c. */
struct rereading {
    uint64_t place;  /* That its latest access read. Zero if that could not be a poll. */
    uint64_t synced; /* The window of an MPI_Win_sync that has come since. */
    bool is_complete, is_repeated;
};

/* A wait for another plain thread that is in progress. See core/sync/thread_sync.h. */
struct open_wait {
    uint64_t enter_ticks, return_address;
    uint32_t call; /* Zero if there is none. */
};

/* What keeps a thread's OpenMP calls, and fills its slot's series. It stays with the recorder. */
struct sync_source {
    void (*restart)(struct sync_source *source); /* The recorder has gone to another thread. */
    void (*settle)(struct sync_source *source);  /* The series is about to become events. */

    /* For any thread that holds `closing`: fills in the slot's open calls, and appends records of
     * the totals, all as they would be at that time. Returns the number of calls and tasks. */
    uint64_t (*report)(struct sync_source *source, uint64_t ticks, struct buffer *totals);
};

struct recorder {
    struct live_slot *slot;
    uint32_t
        row_limit; /* Zero while a fold or series is open, to send the next event the slow way. */
    uint32_t series_events; /* How many events the open series would make. */
    uint64_t extras_ticks;  /* A call this long needs recorder_add_extras. Zero if any call does. */
    uint64_t fold_gap_ticks, long_call_ticks;
    uint64_t ticks_per_ms;
    struct known_site sites[RECORDER_SITES];
    struct cached_call cached_calls[1U << RECORDER_CACHED_CALL_BITS];
    uint16_t index[1U << RECORDER_INDEX_BITS]; /* Hashes to a signature's place plus one. */

    uint32_t due_row;         /* Where the chunk is due to close. See `set_due_row`. */
    bool found_new;           /* The latest event that took the slow way brought a new signature. */
    bool cached_calls_frozen; /* A call that seemed abandoned may yet return, and need its own. */
    bool in_callback; /* The current call lies inside another, which the flush thread cannot see. */
    bool stack_due;
    uint64_t overhead_enter_ticks, overhead_ticks;
    uint64_t folded_polls, spent_ticks; /* For core/record/cost.h. */
    uint64_t stack[SAMPLE_MAX_FRAMES];
    uint64_t start_ticks;
    uint64_t cpu_read_ticks; /* When the thread's CPU clock was last read, and what it showed. */
    int64_t cpu_read_ns;
    struct sync_source *sync_source; /* NULL until the first OpenMP call. */
    struct awaited awaited;
    struct rereading rereading;
    struct open_wait open_wait;
    struct {
        int32_t peer, tag;
    } sending; /* The other half of the current call, if it sends and receives. */

    pthread_mutex_t closing; /* Held to close the chunk, and by other threads to read it. */
    bool finished;
    struct totals totals;
    struct chunk_encoder encoder;
    struct buffer block;
    struct chunk *blanked; /* NULL until a pause needs it. */
    struct thread_progress progress;
};

/* Readies a recorder, new or finished, for a thread. Its slot must be set. */
void recorder_start(struct recorder *recorder, uint32_t thread);

/* Stores the rest of the events, and the totals. Another thread may do this while the owner runs.
 * `scratch` is working memory. */
void recorder_finish(struct recorder *recorder, uint64_t end_ticks, struct chunk *scratch);

/* Ends a call's events with the time spent closing a chunk, if any, and with the stack from
 * `return_address` outwards, if the call or the fold before it was long. */
void recorder_add_extras(struct recorder *recorder, uint64_t return_address, uint64_t enter_ticks,
                         uint64_t exit_ticks) OFFERED(recorder_add_extras);

/* Returns the code address of a call, and caches it for recorder_site. */
uint64_t recorder_locate(struct recorder *recorder, uint64_t return_address);

/* An address means something else once its module is unloaded. */
void recorder_forget_sites(struct recorder *recorder);

/* Whether no region or phase is open, so that another thread could go on from here. */
bool recorder_is_at_rest(struct recorder *recorder);

/* Removes the latest events, as long as they are local calls from this site. */
void recorder_take_back(struct recorder *recorder, uint64_t site, const struct call_record *calls);

/* Adds an event with up to SAMPLE_MAX_FRAMES values. */
void recorder_add_values(struct recorder *recorder, struct signature signature,
                         uint64_t enter_ticks, uint64_t ticks, const uint64_t *values,
                         uint32_t value_count) OFFERED(recorder_add_values);

/* Makes room for a series of OpenMP calls, which any other event of the thread then ends. */
void recorder_open_series(struct recorder *recorder);

/* Turns any open fold or series into events, and then adds `span` unless that is NULL. */
void recorder_end_series(struct recorder *recorder, const struct held_event *span);

/* Times a wrapper's steps around nothing. Zero without the memory for that. */
double recorder_step_ticks(void);

/* When the thread's latest event ended, or else when the thread began. */
uint64_t recorder_last_ticks(const struct recorder *recorder);

/* Like clock_ticks_in, without reading a clock. */
static inline uint64_t recorder_ticks_in(const struct recorder *recorder, int64_t ns)
{
    return (uint64_t)((__uint128_t)ns * recorder->ticks_per_ms / NS_PER_MS);
}

HOT struct signature plain_signature(enum event_kind kind, uint32_t flags)
{
    return (struct signature){
        .peer = PEER_NONE, .tag = TAG_NONE, .kind = (uint16_t)kind, .flags = flags};
}

static inline struct signature plain_sync_signature(enum thread_call call, uint64_t site)
{
    struct signature signature = plain_signature(EVENT_SYNC, PARADIGM_THREAD << PARADIGM_SHIFT);
    signature.call = (uint16_t)call;
    signature.site = site;
    return signature;
}

/* Two 32-bit fields as they lie in memory. Left to itself, the compiler joins narrow fields through
 * memory, and the load that follows stalls for longer than all the rest of a call takes. */
HOT uint64_t word_of(uint32_t first, uint32_t second)
{
    return (uint64_t)second << 32 | first;
}

/* Stores the word of two fields at once. After a send, stores queue up behind those that MPI has
 * made to shared memory, so a wrapper's cost there goes by how many it makes. */
HOT void show_word(void *first, uint64_t word)
{
    typedef uint64_t __attribute__((may_alias)) any_word;
    SHOW(*(any_word *)first, word);
}

/* All but the time. */
HOT void current_show(struct current *place, struct current current)
{
    SHOW(place->site, current.site);
    SHOW(place->object, current.object);
    show_word(&place->peer, word_of((uint32_t)current.peer, (uint32_t)current.tag));
    show_word(&place->call, word_of(current.call, current.inside));
}

/* These two return the time. */
HOT uint64_t current_start(struct current *place, struct current current, bool uses_counter)
{
    current.inside = true;
    current_show(place, current);
    const uint64_t now = clock_ticks_by(uses_counter);
    SHOW(place->enter_ticks, now);
    return now;
}

HOT uint64_t current_stop(struct current *place, bool uses_counter)
{
    const uint64_t now = clock_ticks_by(uses_counter);
    SHOW(place->inside, false);
    return now;
}

/* The slow halves of the functions below. The first takes a signature word by word, so that its
 * callers need not keep one in memory. */
void recorder_add_words(struct recorder *recorder, uint64_t site, uint64_t object, uint64_t bytes,
                        uint64_t envelope, uint64_t kind, uint64_t enter_ticks, uint64_t ticks)
    OFFERED(recorder_add_words);
void recorder_poll_slowly(struct recorder *recorder, uint64_t site, uint64_t call, uint32_t flags,
                          uint64_t enter_ticks, uint64_t exit_ticks) OFFERED(recorder_poll_slowly);

/* The entry that holds this address, if any does. */
HOT struct known_site *recorder_site(struct recorder *recorder, uint64_t return_address)
{
    return &recorder->sites[(return_address ^ return_address >> 9) % RECORDER_SITES];
}

HOT uint64_t envelope_word(const struct signature *signature)
{
    return word_of((uint32_t)signature->peer, (uint32_t)signature->tag);
}

HOT uint64_t kind_word(const struct signature *signature)
{
    return word_of((uint32_t)signature->kind << 16 | signature->call, signature->flags);
}

HOT bool same_signature(const struct signature *a, const struct signature *b)
{
    return LIKELY(a->site == b->site) && LIKELY(a->object == b->object) &&
           LIKELY(a->bytes == b->bytes) && LIKELY(envelope_word(a) == envelope_word(b)) &&
           LIKELY(kind_word(a) == kind_word(b));
}

/* Where in the index the search for a signature begins. */
HOT size_t signature_home(const struct signature *signature)
{
    const uint64_t fixed = (signature->site << 16) + signature->kind + envelope_word(signature);
    return ((fixed * HASH_MULTIPLIER ^ signature->object) * HASH_MULTIPLIER ^ signature->bytes) *
               HASH_MULTIPLIER >>
           (64 - RECORDER_INDEX_BITS);
}

HOT void chunk_append(struct chunk *chunk, struct row row)
{
    uint32_t count = chunk->row_count;
    chunk->rows[count] = row;
    PUBLISH(chunk->row_count, count + 1);
}

/* In less code than recorder_add, for where a few nanoseconds do not matter. */
HOT void recorder_add_slowly(struct recorder *recorder, struct signature signature,
                             uint64_t enter_ticks, uint64_t ticks)
{
    recorder_add_words(recorder, signature.site, signature.object, signature.bytes,
                       envelope_word(&signature), kind_word(&signature), enter_ticks, ticks);
}

HOT void recorder_add(struct recorder *recorder, struct signature signature, uint64_t enter_ticks,
                      uint64_t ticks)
{
    struct chunk *chunk = &recorder->slot->chunk;
    const size_t found = recorder->index[signature_home(&signature)];
    if (LIKELY(found) && same_signature(&chunk->signatures[found - 1], &signature) &&
        LIKELY(chunk->row_count < recorder->row_limit))
        chunk_append(chunk, row_of((uint32_t)found - 1, enter_ticks, ticks));
    else
        recorder_add_slowly(recorder, signature, enter_ticks, ticks);
}

/* For a further event of a call. A loop's first lap has made the signatures of those in order, so
 * the one after the latest row's saves a look at the index, which is seldom in the cache. */
HOT void recorder_add_part(struct recorder *recorder, struct signature signature,
                           uint64_t exit_ticks)
{
    struct chunk *chunk = &recorder->slot->chunk;
    const uint32_t rows = chunk->row_count;
    const uint32_t place = LIKELY(rows) ? row_signature(chunk->rows[rows - 1]) + 1 : UINT32_MAX;
    if (LIKELY(place < chunk->signature_count) && LIKELY(rows < recorder->row_limit) &&
        same_signature(&chunk->signatures[place], &signature))
        chunk_append(chunk, row_of(place, exit_ticks, 0));
    else
        recorder_add(recorder, signature, exit_ticks, 0);
}

/* The id that the next event will get, once an open fold or series has become events. */
HOT uint64_t recorder_next_event(const struct recorder *recorder)
{
    const struct live_slot *slot = recorder->slot;
    return slot->chunk.first_event + slot->chunk.row_count + slot->fold.member_count +
           recorder->series_events;
}

/* If the latest call was a poll, the site with which its fold began. Else zero. It is safe in a
 * signal handler. */
static inline uint64_t recorder_poll_site(const struct recorder *recorder)
{
    const struct live_slot *slot = recorder->slot;
    if (SHOWN(slot->fold.member_count))
        return SHOWN(slot->fold.flags) & FLAG_POLLING ? SHOWN(slot->fold.members[0].site) : 0;
    const uint32_t rows = SHOWN(slot->chunk.row_count);
    const struct signature *last =
        rows ? &slot->chunk.signatures[row_signature(slot->chunk.rows[rows - 1])] : NULL;
    return last && !SHOWN(recorder->series_events) && last->flags & FLAG_POLLING ? last->site : 0;
}

/* Adds a poll that found nothing to the open fold, or opens one. */
HOT void recorder_poll(struct recorder *recorder, uint64_t site, uint64_t call, uint32_t flags,
                       uint64_t enter_ticks, uint64_t exit_ticks)
{
    struct fold *fold = &recorder->slot->fold;
    if (LIKELY(enter_ticks - fold->exit_ticks <= recorder->fold_gap_ticks)) {
        for (uint64_t i = 0; i < fold->member_count; i++) {
            if (fold->members[i].site == site && fold->members[i].call == call) {
                uint64_t *values = fold->members[i].values;
                uint64_t ticks = exit_ticks - enter_ticks;
                SHOW(fold->exit_ticks, exit_ticks);
                SHOW(values[FOLD_CALLS], values[FOLD_CALLS] + 1);
                SHOW(values[FOLD_TICKS], values[FOLD_TICKS] + ticks);
                if (UNLIKELY(ticks < values[FOLD_MIN_TICKS]))
                    SHOW(values[FOLD_MIN_TICKS], ticks);
                if (UNLIKELY(ticks > values[FOLD_MAX_TICKS]))
                    SHOW(values[FOLD_MAX_TICKS], ticks);
                return;
            }
        }
    }
    recorder_poll_slowly(recorder, site, call, flags, enter_ticks, exit_ticks);
}
