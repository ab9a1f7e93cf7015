// One program running in one process, from a fork or an exec to the next exec.
//
// Some programs copy their code onto anonymous huge pages and map those in its place. A recording
// shows that only as anonymous memory, and it shows no unmapping at all, so the same picture can
// mean generated code where a library once was. This is where the two are told apart.
#pragma once

#include "profile/images.h"
#include "profile/spaces/address_space.h"

struct process {
    struct address_space space;
    uint32_t program;                 // the image that was mapped first, or NO_ID
    VECTOR(struct mapping) originals; // code that might yet be replaced by a copy
    bool has_anonymous_code;
    const char *jitdump; // the path of one that it mapped, to say that it writes it; or NULL
};

// `parent` is NULL for a process that starts with nothing mapped.
struct process *process_create(const struct process *parent, uint64_t moment);
void process_destroy(struct process *process);

// Adds a mapping of code that is no older than the last.
void process_map_code(struct process *process, struct mapping mapping,
                      const struct image_set *images);
