// LLVM's raw and indexed profiles. The second reading adds to functions that are known.
#include "harness.h"

#include "pgo/sum.h"

void fuzz(struct bytes input)
{
    SCOPED(sum_deinit) struct pgo_sum sum = {0};
    struct pgo_input file = {as_file(input), 1};
    if (succeeds(sum_add_file(&sum, &file)))
        succeeds(sum_add_file(&sum, &file));
}
