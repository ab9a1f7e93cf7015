#include "analysis/why/findings/waiting.h"

#include "analysis/why/findings/finding.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "format/wait.h"
#include "query/positions.h"
#include "query/waits.h"

#include <math.h>

static const struct cause waiting = {"waiting", "Waiting"};

// Starting any program takes some waiting.
static const uint64_t least_time = (uint64_t)50 * MILLISECOND;

// Of the working threads' time. Some waiting for each other is how threads share work.
static const double least_weight = 0.05, least_weight_of_condition = 0.2;

// The kinds that are missing here are never findings.
static const struct {
    const char *object, *remedy;
} wordings[WAIT_KINDS] = {
    [WAIT_LOCK] = {"for a lock",
                   "hold the lock for less time, above all not while reading, writing or "
                   "sleeping; or split the data, with a lock for each part."},
    [WAIT_CONDITION] = {"for another thread",
                        "speed up the thread that this one waits for, or hand over more work at a "
                        "time."},
    [WAIT_SLEEP] = {"in sleep",
                    "sleep less, or wait for the event itself instead of a fixed time."},
    [WAIT_READ] = {"for input", "speed up the source, read more at a time, or read ahead in "
                                "another thread."},
    [WAIT_WRITE] = {"for its output to be taken",
                    "speed up the receiver, write less, or write from another thread."},
    [WAIT_POLL] = {"for a descriptor or a timer",
                   "if it waits for replies, keep several requests going at once; if for "
                   "requests, it is idle."},
    [WAIT_ACCEPT] = {"for a client", "it is idle meanwhile, so record it under more load."},
    [WAIT_CONNECT] = {"for a connection", "keep connections open and use them again."},
    [WAIT_SIGNAL] = {"for a signal", "look at whatever sends the signal."},
    [WAIT_SYNC] = {"for data to reach the disk", "sync once for many writes."},
    [WAIT_FILE_SYSTEM] = {"for the file system",
                          "open and look up fewer files, or keep them open."},
    [WAIT_ASYNC_IO] = {"for I/O to complete", "keep more requests going at once."},
    [WAIT_MEMORY] = {"to change its memory mappings", "map memory once and use it again."},
    [WAIT_FAULT] = {"for pages to be read in, or while it was stopped",
                    "if the memory is a mapped file, read it ahead with madvise or MAP_POPULATE."},
    [WAIT_OTHER_CALL] = {"in a system call", "make the call less often, or from another thread."},
};

// The waits of one kind under one call of the program.
struct wait_site {
    struct wait_site_key {
        uint32_t location; // the wait's own, if it has no stack
        uint32_t kind;
    } key;
    struct cost cost;
    double weight; // its time, with each thread's counted by the share in which that ran
    uint32_t threads;
};

typedef MAP(struct wait_site) wait_sites;

static enum wait_kind kind_of(const struct profile *profile, const struct tally *tally)
{
    uint32_t leaf = profile->locations.items[tally->location].function;
    for (enum wait_kind kind = 0; kind < WAIT_KINDS; kind++) {
        if (text_compare(profile->functions.items[leaf].symbol.raw_name, wait_name(kind)) == 0)
            return kind;
    }
    return WAIT_UNSEEN;
}

// The kernel sees only a futex. The library's frames below the waiter tell what it is for. A join,
// like a wait for a child, is only the other's time over again, and so gives WAIT_CHILD.
static enum wait_kind refine_condition(const struct selection *selection, uint32_t callers,
                                       uint32_t waiter)
{
    static const char *const joins[] = {"pthread_join", "clockjoin", "thread::join",
                                        "Thread::join", "JoinInner", "JoinHandle",
                                        "Thread.join"};
    static const char *const locks[] = {"pthread_rwlock_", "Mutex::lock",  "RwLock::",
                                        "ReentrantLock",   "monitorenter", "ObjectMonitor::enter"};
    const struct frames *frames = selection_frames(selection);
    const struct stack *stacks = selection->profile->stacks.items;
    for (; callers != NO_CALLERS; callers = stacks[callers].parent) {
        uint32_t location = stacks[callers].location;
        for (uint32_t frame = frames->firsts[location]; frame < frames->firsts[location + 1];
             frame++) {
            const char *name = routine_name(frames, frames->frames.items[frame].routine);
            if (name && TEXT_FITS_ANY(name, text_contains, joins))
                return WAIT_CHILD;
            if (name && TEXT_FITS_ANY(name, text_contains, locks))
                return WAIT_LOCK;
        }
        if (location == waiter)
            break;
    }
    return WAIT_CONDITION;
}

static wait_sites find_sites(const struct selection *selection, const struct series *off_cpu,
                             const struct thread_times *times)
{
    const struct profile *profile = selection->profile;
    SCOPED_MAP MAP(struct { uint64_t key; }) members = {0};
    wait_sites sites = {0};
    vector_each(tally, &profile->tallies) {
        if (selection_series_of(selection, tally) != vector_index(&selection->series, off_cpu))
            continue;
        uint32_t waiter = location_of_waiter(selection, tally);
        enum wait_kind kind = kind_of(profile, tally);
        if (kind == WAIT_CONDITION)
            kind = refine_condition(selection, tally->callers, waiter);
        if (!wordings[kind].object || is_wait_of_runtime(selection, tally))
            continue;
        struct wait_site *site = map_entry(
            &sites, (struct wait_site_key){waiter == NO_ID ? tally->location : waiter, kind});
        cost_add(&site->cost, tally->cost);
        site->weight += (double)tally->cost.period * thread_running_share(times[tally->context]);
        site->threads +=
            map_add(&members, (uint64_t)vector_index(&sites, site) << 32 | tally->context);
    }
    return sites;
}

static struct finding finding_of(struct arena *arena, const struct wait_site *site,
                                 const struct spot *spot)
{
    const struct cause *cause =
        site->key.kind == WAIT_LOCK && site->threads > 1 ? &contention_cause : &waiting;
    const char *time = duration_text(arena, (double)site->cost.period);
    const char *object = wordings[site->key.kind].object;
    return (struct finding){
        .code = cause->code,
        .title = cause->title,
        .samples = site->cost.samples,
        .address = spot->header,
        .position = spot->position,
        .message =
            site->threads > 1
                ? arena_format(arena, "%u threads spent %s in all off the CPU here, %s.",
                               site->threads, time, object)
                : arena_format(arena, "one thread spent %s off the CPU here, %s.", time, object),
        .remedy = wordings[site->key.kind].remedy};
}

static struct spot spot_of(struct why_report *report, const struct profile *profile,
                           const struct wait_site *site, struct cost cost)
{
    const struct location *location = &profile->locations.items[site->key.location];
    struct image *image = profile_image(profile, location->image);
    struct spot spot = {.function = location->function,
                        .header = location->address,
                        .position = users_position(debug_info_location(image, location->address)),
                        .cost = cost,
                        .trips = NAN,
                        .ns_per_iteration = NAN};
    vector_push(&spot.findings, finding_of(&report->arena, site, &spot));
    return spot;
}

static bool is_wanted(const struct profile *profile, const struct why_request *request,
                      const struct wait_site *site)
{
    return !request->functions || !request->functions->count ||
           vector_contains(request->functions,
                           profile->locations.items[site->key.location].function);
}

void add_waiting_spots(struct why_report *report, const struct selection *selection,
                       const struct why_request *request)
{
    const struct series *off_cpu = selection_wait_series(selection, OFF_CPU_EVENT);
    const struct series *first = selection->series.items;
    const struct profile *profile = selection->profile;
    if (!off_cpu || !profile->is_by_stack)
        return;
    SCOPED_FREE struct thread_times *times = times_of_threads(selection);
    double running = 0;
    for (size_t i = 0; i < profile->contexts.count; i++)
        running += MAXIMUM(times[i].running, 0);
    double periods_per_ns = event_is_clock(first->event) || !first->total.period || running <= 0
                                ? 1
                                : (double)first->total.period / running;

    SCOPED_MAP wait_sites sites = find_sites(selection, off_cpu, times);
    vector_each(site, &sites) {
        double least = site->key.kind == WAIT_CONDITION ? least_weight_of_condition : least_weight;
        if (site->cost.period < least_time || site->weight < least * running)
            continue;
        struct cost cost = {site->cost.samples,
                            (uint64_t)((double)site->cost.period * periods_per_ns)};
        if (!first->event->times_waits)
            cost_add(&report->total, cost);
        if (is_wanted(profile, request, site))
            vector_push(&report->spots, spot_of(report, profile, site, cost));
    }
}
