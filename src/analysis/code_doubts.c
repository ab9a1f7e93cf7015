#include "analysis/code_doubts.h"

#include "code/image/generated.h"
#include "profile/spaces/address_space.h"

enum {
    // Some samples always come before the first reading. If nearly all the others lie between
    // readings that agree, those bytes did run.
    MOST_UNCHECKED_PERCENT = 5
};

struct code_doubt selection_code_doubt(const struct selection *selection, uint32_t function)
{
    const struct profile *profile = selection->profile;
    const struct function *entry = &profile->functions.items[function];
    const struct compilation *compilation =
        image_compilation(profile_image(profile, entry->image), entry->symbol.start);
    if (!compilation || !(compilation->was_moved || compilation->form == FORM_PIECES))
        return (struct code_doubt){0};
    uint64_t all = 0, unchecked = 0;
    vector_each(tally, &profile->tallies) {
        if (profile->locations.items[tally->location].function != function ||
            selection_series_of(selection, tally) != 0)
            continue;
        all += tally->cost.samples;
        unchecked += tally->doubts & DOUBT_UNCHECKED_CODE ? tally->cost.samples : 0;
    }
    if (compilation->was_moved)
        return (struct code_doubt){
            {NOTE_MOVED_CODE,
             "code that its compiler moved is listed as it was first written; do not "
             "rely on the addresses outside it that it refers to"},
            all};
    if (100 * unchecked <= MOST_UNCHECKED_PERCENT * all)
        return (struct code_doubt){0};
    return (struct code_doubt){
        {NOTE_UNCHECKED_CODE,
         "samples came before their generated code was first saved or after it "
         "was last checked, so other bytes may have run; let it run for longer"},
        unchecked};
}
