// Which name and which address space each thread had at each moment.
//
// The first pass over a recording adds changes in whatever order it meets them. Replaying sorts
// them and gives everything a lifetime; from then on the timeline is only read.
#pragma once

#include "base/string_pool.h"
#include "profile/images.h"
#include "profile/spaces/lineage.h"

enum change_kind {
    CHANGE_MAP,
    CHANGE_MAP_KERNEL,
    CHANGE_FORK, // a new process, or a new thread if `pid` is the parent's
    CHANGE_EXEC,
    CHANGE_RENAME,
};

struct change {
    enum change_kind kind;
    uint64_t moment;
    int32_t pid, tid;
    union {
        struct {
            struct mapping mapping; // replaying sets `since`
            bool is_executable;
        };
        struct {
            int32_t parent_pid, parent_tid;
        };
        const char *name; // pooled; an exec may have none
    };
};

// Ids are reused, so what one stands for is a list of stages, oldest first.
struct stage {
    uint64_t since;
    union {
        const char *name;
        struct process *process;
    };
};

struct history {
    int64_t key; // a pid or tid
    VECTOR(struct stage) stages;
};

typedef MAP(struct history) history_map;

struct timeline {
    VECTOR(struct change) changes;
    history_map processes, threads;
    struct address_space kernel;
    address_space_list grandchildren, lines; // see lineage.h
    uint32_t input;                          // the number of the one that it is of
    bool has_process_names; // a name given to a pid passes to all the threads of that process
};

struct thread_state {
    const char *name; // NULL if unknown
    const struct address_space *space;
    uint64_t first_moment, last_moment; // over which both hold
};

// Changes of one moment take effect in the order in which they were added.
static inline void timeline_add(struct timeline *timeline, const struct change *change)
{
    vector_push(&timeline->changes, *change);
}

void timeline_replay(struct timeline *timeline, const struct image_set *images);

// Comes after replaying, once the processes have their overlays.
MUST_CHECK static inline struct error *timeline_finish(struct timeline *timeline)
{
    return shorten_lineages(&timeline->grandchildren, &timeline->lines);
}

void timeline_deinit(struct timeline *timeline);

struct thread_state timeline_thread(const struct timeline *timeline, int32_t pid, int32_t tid,
                                    uint64_t moment);
