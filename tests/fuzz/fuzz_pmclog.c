// FreeBSD's hwpmc logs, and the inference of where their files were loaded.
#include "harness.h"

#include "format/pmclog.h"

void fuzz(struct bytes input)
{
    if (pmclog_recognise(input))
        count_recording(input);
}
