// Callgrind's and Cachegrind's files, through indexing and counting.
#include "harness.h"

#include "format/callgrind.h"

void fuzz(struct bytes input)
{
    SCOPED_BUFFER struct buffer copy = {0};
    callgrind_redact(input, &copy);
    if (callgrind_recognise(input))
        count_recording(input);
}
