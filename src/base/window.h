// Keeps little of a large mapped file resident, by giving back the pages that a reader has left.
// They stay in the page cache and can be read again at any time, also by other threads.
#pragma once

#include "base/bytes.h"

// The part of a file that one thread is reading. A zeroed window is closed.
struct window {
    struct bytes bytes;
};

// Says that all of a mapped file will be read. What is not in the page cache yet then gets there
// in large pieces, where the file system can do that.
void window_expect_all(struct bytes mapped);

// Whether these bytes are many, and lie in the page cache in pieces so large that mapping them a
// second time costs next to nothing. In single pages it would take as long as reading them.
bool window_pays(struct bytes mapped);

// Says that reading goes on at `at`. `mapped` is all or part of a mapped_file, and no other memory.
void window_move(struct window *window, struct bytes mapped, const uint8_t *at);

void window_close(struct window *window);

// Gives back the pages of `part`, if that lies within a large mapped_file.
void window_give_back(struct bytes mapped, struct bytes part);
