// Cache lines that pass between processors. Two threads share a line if they were seen on it at
// nearly the same time, on different CPUs, and one of them was writing.
#include "analysis/why/findings/finding.h"
#include "base/text.h"

static const struct cause false_sharing = {"false-sharing", "False sharing"};
const struct cause contention_cause = {"contention", "Contention"};

enum {
    SAME_TIME = 1000000, // nanoseconds
    FEWEST_MEETINGS = 6,
    NEIGHBOURS = 8 // touches that are compared with each
};

// An access, at one moment.
struct touch {
    const struct register_sample *sample;
    uint64_t line, bytes; // a bit for each
    const struct measured_access *access;
    uint32_t user; // an index of `users`
};

// What the touches of one access met.
struct line_user {
    struct evidence *evidence;
    const struct measured_access *access, *other;
    const struct evidence *other_evidence;
    uint64_t touches, meetings, collisions; // those are meetings on the same bytes
};

typedef VECTOR(struct touch) touch_list;
typedef VECTOR(struct line_user) user_list;

static void list_touches(struct evidence *evidence, touch_list *touches, user_list *users)
{
    vector_each(access, &evidence->accesses) {
        vector_each(address, &access->addresses) {
            uint64_t bits = access->size < CACHE_LINE ? (1ULL << access->size) - 1 : UINT64_MAX;
            vector_push(touches,
                        (struct touch){.sample = evidence->moments.items[address->moment].sample,
                                       .line = address->number / CACHE_LINE,
                                       .bytes = bits << address->number % CACHE_LINE,
                                       .access = access,
                                       .user = users->count});
        }
        vector_push(users, (struct line_user){.evidence = evidence,
                                              .access = access,
                                              .touches = access->addresses.count});
    }
}

static int compare_touches(const void *first, const void *second)
{
    const struct touch *a = first, *b = second;
    int order =
        a->line != b->line ? COMPARE(a->line, b->line) : COMPARE(a->sample->time, b->sample->time);
    order = order ? order : COMPARE(a->sample->tid, b->sample->tid);
    return order ? order : COMPARE(a->user, b->user);
}

static bool meet(const struct touch *a, const struct touch *b)
{
    const struct register_sample *first = a->sample, *second = b->sample;
    return a->line == b->line && first->pid == second->pid && first->tid != second->tid &&
           first->time &&
           MAXIMUM(first->time, second->time) - MINIMUM(first->time, second->time) <= SAME_TIME &&
           (first->cpu != second->cpu || first->cpu == UNKNOWN_CPU) &&
           (a->access->facts.is_store || b->access->facts.is_store);
}

static void count_meetings(const touch_list *touches, user_list *users)
{
    for (size_t i = 0; i < touches->count; i++) {
        const struct touch *own = &touches->items[i], *met = NULL;
        for (size_t j = i - MINIMUM(i, NEIGHBOURS); j < MINIMUM(touches->count, i + NEIGHBOURS);
             j++) {
            if (meet(own, &touches->items[j]) && !(met && (met->bytes & own->bytes)))
                met = &touches->items[j];
        }
        if (!met)
            continue;
        struct line_user *user = &users->items[own->user];
        user->meetings++;
        user->collisions += (met->bytes & own->bytes) != 0;
        user->other = met->access;
        user->other_evidence = users->items[met->user].evidence;
    }
}

static bool is_shared(const struct line_user *user)
{
    return user->meetings >= FEWEST_MEETINGS && 10 * user->meetings >= user->touches;
}

// Whether a standard library's shared pointer asked for the atomic operation.
static bool is_reference_count(const struct evidence *evidence,
                               const struct measured_access *access)
{
    static const char *const sources[] = {"/bits/shared_ptr_base.h", "/__memory/shared_ptr.h",
                                          "/__memory/shared_count.h", "/alloc/src/sync.rs"};
    struct debug_location at =
        debug_info_location(evidence->analysis->image, access->facts.address);
    const char *file = at.position.file;
    for (; file && at.scope && text_contains(path_base_name(file), "atomic");
         at.scope = at.scope->caller)
        file = at.scope->call.file;
    return file && TEXT_FITS_ANY(file, text_ends_with, sources);
}

// Threads that each write all over a few bytes of their own never collide. Those that share some
// of them do only now and then.
static void report(const struct line_user *user, uint64_t samples)
{
    struct evidence *evidence = user->evidence;
    bool collides = 20 * user->collisions > user->meetings;
    bool is_count = collides && is_reference_count(evidence, user->access);
    const char *name = is_count ? "a shared pointer's reference count"
                                : access_subject(evidence, user->access),
               *other = access_subject(user->other_evidence, user->other);
    // Whatever else seemed slow about the spot is so because of this.
    if (2 * samples > evidence->spot->cost.samples)
        evidence->spot->findings.count = 0;
    struct finding *finding = add_finding(evidence, collides ? &contention_cause : &false_sharing,
                                          user->access->copies.items[0], samples);
    int percent = percent_of_spot(evidence, samples);
    if (collides) {
        finding->message =
            say(evidence,
                "threads on different CPUs use %s at the same time and write to it, so its cache "
                "line keeps moving between them. Waiting for it is %d%% of the cost.",
                name, percent);
        finding->remedy =
            is_count ? "pass a reference to the pointer or its object, and do not copy the pointer."
                     : "give each thread a copy of its own and combine them afterwards, or "
                       "update the shared one less often.";
        return;
    }
    finding->message = say(evidence,
                           "%s is in one cache line with %s%s, and both are in use at the same "
                           "time. The line keeps moving between CPUs, for %d%% of the cost.",
                           name, strcmp(name, other) ? other : "that of another thread",
                           strcmp(name, other) ? " of another thread" : "", percent);
    finding->remedy = say(evidence,
                          "put each thread's data in a cache line of its own, by aligning it to %u "
                          "bytes, or work on a local variable and store it once.",
                          line_size_of(evidence));
}

void find_sharing(struct evidence *spots, size_t count)
{
    SCOPED_VECTOR touch_list touches = {0};
    SCOPED_VECTOR user_list users = {0};
    for (size_t i = 0; i < count; i++)
        list_touches(&spots[i], &touches, &users);
    vector_sort(&touches, compare_touches);
    count_meetings(&touches, &users);
    for (struct evidence *evidence = spots; evidence < spots + count; evidence++) {
        const struct line_user *costliest = NULL;
        uint64_t samples = 0;
        vector_each(user, &users) {
            if (user->evidence != evidence || !is_shared(user))
                continue;
            costliest = costliest ? costliest : user;
            samples += user->access->waited;
        }
        if (costliest && is_weighty(evidence, samples, 0.3))
            report(costliest, samples);
    }
}
