// Whose code a frame runs, which is what flame graphs and timelines are coloured by.
#pragma once

#include "query/frames.h"

enum code_kind {
    CODE_OWN,       // the program and its own libraries
    CODE_LIBRARY,   // the system's libraries, a virtual machine, a standard library even if inlined
    CODE_GENERATED, // by a JIT compiler
    CODE_KERNEL,
    CODE_WAITING, // no code, but a frame that says what a thread waited for
    CODE_OTHER,   // what a stack lacks, and addresses that no mapping explains
    CODE_KINDS
};

// Demangles the routine's name, unless its image settles the matter.
enum code_kind routine_code_kind(const struct frames *frames, uint32_t routine);

// For all of an image, in which some routines may still be a library's.
enum code_kind image_code_kind(const struct profile *profile, uint32_t image);

// For a legend: "Own code", "Libraries" and so on.
const char *code_kind_title(enum code_kind kind);
