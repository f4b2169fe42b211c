#include "analysis/engine/exchange_threads.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include "util/common.h"

/* A message waits with its sender until the receiver takes it. */
struct letter {
    uint32_t to;
    enum exchange_tag tag;
    struct buffer message;
};

struct member {
    struct exchange exchange;
    struct crew *crew;
    pthread_t thread;
    bool offering;
    uint64_t offers; /* For how many maxima. */
    size_t letter_count;
    struct letter letters[EXCHANGE_MAX_UNFINISHED];
};

struct crew {
    pthread_mutex_t lock;
    uint32_t workers;
    void (*work)(struct exchange *, void *);
    void *context;
    uint64_t offers, greatest_offer, latest_max;
    struct member *members;
};

static void send_letter(struct exchange *exchange, uint32_t to, enum exchange_tag tag,
                        struct buffer *message)
{
    struct member *self = (struct member *)exchange;
    pthread_mutex_lock(&self->crew->lock);
    self->letters[self->letter_count++] = (struct letter){to, tag, *message};
    pthread_mutex_unlock(&self->crew->lock);
    *message = (struct buffer){0};
}

static size_t count_letters(struct exchange *exchange)
{
    struct member *self = (struct member *)exchange;
    pthread_mutex_lock(&self->crew->lock);
    size_t count = self->letter_count;
    pthread_mutex_unlock(&self->crew->lock);
    return count;
}

static bool take_from(struct member *sender, uint32_t to, enum exchange_tag tag,
                      struct buffer *message)
{
    for (size_t i = 0; i < sender->letter_count; i++) {
        if (sender->letters[i].to == to && sender->letters[i].tag == tag) {
            buffer_free(message);
            *message = sender->letters[i].message;
            for (sender->letter_count--; i < sender->letter_count; i++)
                sender->letters[i] = sender->letters[i + 1];
            return true;
        }
    }
    return false;
}

static bool receive_letter(struct exchange *exchange, uint32_t from, enum exchange_tag tag,
                           struct buffer *message)
{
    struct crew *crew = ((struct member *)exchange)->crew;
    bool found = false;
    pthread_mutex_lock(&crew->lock);
    for (uint32_t sender = 0; sender < crew->workers && !found; sender++)
        if (from == ANY_WORKER || from == sender)
            found = take_from(&crew->members[sender], exchange->worker, tag, message);
    pthread_mutex_unlock(&crew->lock);
    return found;
}

static bool try_max(struct exchange *exchange, uint64_t *value)
{
    struct member *self = (struct member *)exchange;
    struct crew *crew = self->crew;
    pthread_mutex_lock(&crew->lock);
    if (!self->offering) {
        self->offers++;
        crew->greatest_offer = MAX(crew->greatest_offer, *value);
        if (++crew->offers % crew->workers == 0) {
            crew->latest_max = crew->greatest_offer;
            crew->greatest_offer = 0;
        }
    }
    self->offering = crew->offers < self->offers * crew->workers;
    if (!self->offering)
        *value = crew->latest_max;
    pthread_mutex_unlock(&crew->lock);
    return !self->offering;
}

static void *run_member(void *argument)
{
    struct member *self = argument;
    struct crew *crew = self->crew;
    pthread_mutex_lock(&crew->lock);
    self->exchange = (struct exchange){
        .worker = (uint32_t)(self - crew->members),
        .workers = crew->workers,
        .send = send_letter,
        .unfinished = count_letters,
        .receive = receive_letter,
        .try_max = try_max,
    };
    pthread_mutex_unlock(&crew->lock);
    crew->work(&self->exchange, crew->context);
    return NULL;
}

void exchange_run_threads(uint32_t workers, void (*work)(struct exchange *, void *), void *context)
{
    struct member alone = {0};
    workers = MIN(workers, MAX_THREAD_WORKERS);
    struct member *several = workers > 1 ? calloc(workers, sizeof *several) : NULL;
    struct crew crew = {.lock = PTHREAD_MUTEX_INITIALIZER,
                        .work = work,
                        .context = context,
                        .members = several ? several : &alone};
    crew.members[0].crew = &crew;

    /* The lock holds the new threads back until their number is settled. */
    pthread_mutex_lock(&crew.lock);
    for (crew.workers = 1; several && crew.workers < workers; crew.workers++) {
        struct member *member = &crew.members[crew.workers];
        member->crew = &crew;
        if (pthread_create(&member->thread, NULL, run_member, member) != 0)
            break;
    }
    pthread_mutex_unlock(&crew.lock);

    run_member(&crew.members[0]);
    for (uint32_t i = 1; i < crew.workers; i++)
        pthread_join(crew.members[i].thread, NULL);
    for (uint32_t i = 0; i < crew.workers; i++) /* An abandoned exchange leaves some. */
        while (crew.members[i].letter_count)
            buffer_free(&crew.members[i].letters[--crew.members[i].letter_count].message);
    free(several);
}

uint32_t local_workers(uint32_t ranks)
{
    enum {
        MAX_LOCAL_WORKERS = 16
    };
    cpu_set_t allowed;
    const uint32_t cores =
        sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : (uint32_t)CPU_COUNT(&allowed);
    return MIN(MIN(cores, ranks), MAX_LOCAL_WORKERS);
}
