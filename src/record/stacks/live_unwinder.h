// Unwinds stack copies while their programs run, with the unwinder that readers use.
//
// Readers know all mappings in advance. Here each process has a snapshot of its present ones, which
// is made again when it has mapped more code.
#pragma once

#include "profile/stacks/unwinder.h"
#include "record/binaries.h"
#include "record/process.h"

struct live_unwinder;

// Borrows `binaries`.
struct live_unwinder *live_unwinder_create(struct binaries *binaries);

// Accepts NULL.
void live_unwinder_destroy(struct live_unwinder *live);

// Borrows the vdso of 32-bit processes, which is not the recorder's own.
void live_unwinder_set_vdso_32(struct live_unwinder *live, struct bytes vdso);

// The unwound chain (format/unwound_chain.h) of a sample that has its details. It is valid until
// the next call. `process` is NULL if it is unknown. `code` is what lies at the sample's address,
// if that is generated and could be read.
const unwound_chain *live_unwinder_chain(struct live_unwinder *live, struct live_process *process,
                                         const struct sample *sample, struct bytes code);
