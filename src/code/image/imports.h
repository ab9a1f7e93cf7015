// Calls from one file into another, matched by name as the dynamic linker matches them.
#pragma once

#include "base/map.h"
#include "code/image/image.h"

struct image_function {
    struct image *image; // loaded
    code_address start;
};

// What has been learnt of the files so far. Zeroed, it is empty; one thread uses it at a time.
struct imports {
    MAP(struct { struct image *key; }) exporters; // whose ifuncs are listed
    MAP(struct ifunc {
        struct ifunc_key {
            struct image *image;
            uint64_t name_hash;
        } key;
        struct symbol resolver;
        bool has_choices;
    }) ifuncs;
    MAP(struct {
        struct choice {
            struct ifunc_key ifunc;
            code_address start;
        } key;
    }) choices;
    MAP(struct {
        struct image_function key;
        size_t first_call, end_of_calls;
    }) callers;
    VECTOR(struct imported_call {
        struct bytes name;
        code_address return_address;
    }) calls;
};

// How many calls in `caller`, of `size` bytes, go through a stub or a GOT slot to a name that leads
// to `callee`, and where the last returns to.
size_t imports_count_calls(struct imports *imports, struct image_function caller, uint64_t size,
                           struct image_function callee, code_address *return_address);

void imports_deinit(struct imports *imports);
