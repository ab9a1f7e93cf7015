// perf.data, with all that it can hold: simpleperf's records, zstd, carried entries and traces.
#include "harness.h"

void fuzz(struct bytes input)
{
    count_recording(input);
}
