#include "view/listing/labels.h"

#include "base/sort.h"
#include "base/vector.h"

// A label's nearest rivals for the current number, above and below it.
struct rivals {
    uint32_t above, below;
};

// Drops from `unnumbered`, which is in order of rows, the labels that the last pass numbered.
static void link_unnumbered(const struct label *labels, id_list *unnumbered, struct rivals *rivals)
{
    uint32_t above = NO_ID;
    size_t kept = 0;
    vector_each(label, unnumbered) {
        if (labels[*label].number != NO_ID)
            continue;
        rivals[*label] = (struct rivals){above, NO_ID};
        if (above != NO_ID)
            rivals[above].below = *label;
        above = unnumbered->items[kept++] = *label;
    }
    unnumbered->count = kept;
}

// A postponed label is no rival any more. Were it one, two crossing branches would each wait for
// the other for ever.
static void postpone(struct rivals *rivals, uint32_t label)
{
    struct rivals own = rivals[label];
    if (own.above != NO_ID)
        rivals[own.above].below = own.below;
    if (own.below != NO_ID)
        rivals[own.below].above = own.above;
}

void number_labels(struct label *labels, size_t count)
{
    SCOPED_FREE struct sort_item *waiting = allocate(count, sizeof *waiting);
    SCOPED_FREE struct rivals *rivals = allocate(count, sizeof *rivals);
    SCOPED_VECTOR id_list unnumbered = {0};
    for (uint32_t i = 0; i < count; i++) {
        vector_push(&unnumbered, i);
        waiting[i] = (struct sort_item){labels[i].last - labels[i].first, i};
        labels[i].number = NO_ID;
    }
    sort_by_key(waiting, count);

    for (size_t number = 0, waiting_count = count; waiting_count > 0; number++) {
        link_unnumbered(labels, &unnumbered, rivals);
        size_t postponed_count = 0;
        for (size_t i = 0; i < waiting_count; i++) {
            struct label *label = &labels[waiting[i].index];
            struct rivals near = rivals[waiting[i].index];
            if ((near.above == NO_ID || labels[near.above].row < label->first) &&
                (near.below == NO_ID || labels[near.below].row > label->last)) {
                label->number = number;
            } else {
                postpone(rivals, waiting[i].index);
                waiting[postponed_count++] = waiting[i];
            }
        }
        waiting_count = postponed_count;
    }
}
