// The inside of an image, for the files that load one.
#pragma once

#include "base/string_pool.h"
#include "code/symbol_index.h"
#include "code/symbol_list.h"

#include <pthread.h>

struct image {
    struct image_origin origin;
    struct finder *finder;
    bool is_loaded;
    struct image_problem problem;

    struct elf_file *code_file, *debug_file;
    struct elf_file *embedded_file; // from .gnu_debugdata
    uint64_t bias;                  // address less offset, where no segment tells
    const char *symbol_path;

    struct symbol_index functions;
    struct symbol_list carried;

    pthread_mutex_t lock; // guards what follows
    struct string_pool strings;
};
