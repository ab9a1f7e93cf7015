// Saves generated code while its process lives: what is new where samples hit, and after each later
// hit whether it is still the same.
#pragma once

#include "format/carried.h"
#include "isa/decoder.h"
#include "record/process.h"
#include "record/recorder.h"

// Set the first three members, and leave the rest zeroed.
struct code_saver {
    const struct record_request *request;
    struct carried_writer *writer;
    record_warning *warn;
    struct decoder *decoders[2]; // for 32 and for 64 bits
    unsigned warned_reasons;     // a bit for each enum carried_reason
};

void code_saver_deinit(struct code_saver *saver);

// Deals with the process's hits, and clears them. Gives whether it found new code.
bool code_saver_visit(struct code_saver *saver, struct live_process *process);

// Tells the recording until when each snapshot is known to have held.
void code_saver_write_times(struct code_saver *saver, struct live_process *process);
