// A compressed section, inflated from its start as far as anyone has asked.
//
// That is most of the time that a question about code takes, and a stream cannot be entered in the
// middle. But it can be left early, and read while it grows. Any thread may inflate the next piece.
#pragma once

#include "base/decompressor.h"

#include <pthread.h>
#include <stdatomic.h>

struct inflation {
    uint8_t *room;
    size_t size;
    atomic_size_t ready; // bytes, from the start
    atomic_bool is_over; // no more will be ready, which is damage if not all are

    pthread_mutex_t lock;
    pthread_cond_t piece_done;
    bool is_busy;
    size_t prepared; // bytes of room whose pages are there, or being made
    struct decompressor *decompressor;
};

// NULL if there is no room for `size` bytes. Borrows `packed`.
struct inflation *inflation_create(enum compression method, struct bytes packed, size_t size);

// Accepts NULL.
void inflation_destroy(struct inflation *inflation);

// Inflates the next piece. False if there is none, or another thread is at it.
bool inflation_try_piece(struct inflation *inflation);

// Spares the thread that inflates some page faults. False if there are none to spare just now.
bool inflation_prepare_room(struct inflation *inflation);

// Waits for the piece that another thread is at, if any.
void inflation_wait(struct inflation *inflation);
