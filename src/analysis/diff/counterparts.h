// Which functions of several builds are the same one, although the program was rebuilt or renamed.
//
// Objects are the same if their files have one name, or else if they share functions. Functions are
// the same if they have one name in the same object, so a compiler's clones and cold parts count
// with their origin, and all of an object's unnamed code is one.
#pragma once

#include "query/selection.h"

struct counterpart {
    struct counterpart_key {
        const char *raw_name; // pooled, without a clone's suffix; NULL for unnamed code
        uint64_t object;
    } key;
    uint32_t first_build;        // that has it
    const char *raw_name, *path; // its own and its object's, in the last build that has it
};

// The runs of one side that ran the same files, counted BY_INPUT into one profile.
struct build {
    const struct selection *selection;
    const uint32_t *runs; // for each input; an archive's are all one run
    size_t run_count;

    uint32_t *counterpart_of; // for each function
    uint32_t
        *chosen; // for each location what it is compared as, or NO_ID; NULL takes all as they are

    // Once finished, each counterpart's functions as a list that ascends and ends in NO_ID.
    uint32_t *first_function; // for each counterpart
    uint32_t *next_function;  // for each function
};

struct counterparts {
    VECTOR(struct build) builds; // the old ones, then the new ones
    size_t old_count;
    MAP(struct counterpart) functions;
    MAP(struct {
        const char *key; // a file's name
        uint32_t object;
    }) objects;
    struct string_pool strings;
};

// `build` has its selection and runs.
void counterparts_add_build(struct counterparts *counterparts, struct build build, bool is_new);

// Call this after the last build. An object that one build cannot name becomes one unnamed function
// in all of them, or its functions would seem to have come from nowhere.
void counterparts_finish(struct counterparts *counterparts);

void counterparts_deinit(struct counterparts *counterparts);

// Appends a build's functions that are one counterpart.
void counterpart_functions(const struct build *build, uint32_t counterpart, id_list *functions);

// That of a call which was inlined into one of a build's functions. It is also that of the callee's
// own body, in whichever build has one. Only counterparts that were there when finishing may be
// asked for their functions.
uint32_t counterpart_of_inlined(struct counterparts *counterparts, const struct build *build,
                                uint32_t function, const char *raw_name);

// Whether the costliest object of each side is on the other too, and no object was rebuilt.
bool sides_are_one_build(const struct counterparts *counterparts);

// A change may well add or remove the focused function, but some build must have it.
MUST_CHECK struct error *counterparts_check_focus(const struct counterparts *counterparts);
