// Which functions of several runs are the same one, although the program was rebuilt or renamed.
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
    uint32_t first_run;          // that has it
    const char *raw_name, *path; // its own and its object's, in the last run that has it
};

struct run {
    const struct selection *selection;
    uint32_t *counterpart_of; // for each function

    // Once finished, each counterpart's functions as a list that ascends and ends in NO_ID.
    uint32_t *first_function; // for each counterpart
    uint32_t *next_function;  // for each function
};

struct counterparts {
    VECTOR(struct run) runs; // the old ones, then the new ones
    size_t old_count;
    MAP(struct counterpart) functions;
    MAP(struct {
        const char *key; // a file's name
        uint32_t object;
    }) objects;
    struct string_pool strings;
};

void counterparts_add_run(struct counterparts *counterparts, const struct selection *selection,
                          bool is_new);

// Call this after the last run. An object that one run cannot name becomes one unnamed function in
// all of them, or its functions would seem to have come from nowhere.
void counterparts_finish(struct counterparts *counterparts);

void counterparts_deinit(struct counterparts *counterparts);

// Appends a run's functions that are one counterpart.
void counterpart_functions(const struct run *run, uint32_t counterpart, id_list *functions);

// Marks the counterparts that fit a symbol best in any run. Gives false if none fits.
bool counterparts_match(const struct counterparts *counterparts, const char *symbol, bool *wanted);

// A change may well add or remove the focused function, but some run must have it.
MUST_CHECK struct error *counterparts_check_focus(const struct counterparts *counterparts);
