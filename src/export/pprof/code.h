// The locations, functions and mappings of a pprof profile. Addresses are the ELF files' own, so
// that profiles of one build add up wherever it was loaded.
#pragma once

#include "export/pprof/writer.h"

// Call this after the samples, which say what is used.
void pprof_add_code(struct pprof_writer *writer);
