// LLVM's raw and indexed profiles, through `pgo merge` and `pgo show`. A profile is given twice, so
// that the second reading adds to functions that are known. One that holds several modules has
// calls between them, and a second part of the input is the binary in which call sites are placed.
#include "harness.h"

void fuzz(struct bytes input)
{
    const char *profile = as_files(input);
    if (run_command(&pgo_merge_command, "--jobs=1 -o - %s %s", profile, profile))
        run_command(&pgo_show_command, "--jobs=1 --binary=%s %s", second_part_path(), profile);
}
