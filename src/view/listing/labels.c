#include "view/listing/labels.h"

#include "base/sort.h"
#include "base/vector.h"

enum {
    // Each of these takes a pass over the labels, and goes to the shortest ones that it can.
    CAREFUL_NUMBERS = 20
};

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

// An interpreter has a thousand labels that reach across each other. From the top down, each takes
// the first number that is free.
static void number_the_rest(struct label *labels, size_t count)
{
    SCOPED_VECTOR VECTOR(struct label) latest = {0}; // with each number
    for (struct label *label = labels; label < labels + count; label++) {
        if (label->number != NO_ID)
            continue;
        size_t unused = 0;
        while (unused < latest.count && (latest.items[unused].row >= label->first ||
                                         latest.items[unused].last >= label->row))
            unused++;
        label->number = CAREFUL_NUMBERS + unused;
        if (unused == latest.count)
            vector_push(&latest, *label);
        latest.items[unused] = *label;
    }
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

    for (size_t number = 0, waiting_count = count; waiting_count > 0 && number < CAREFUL_NUMBERS;
         number++) {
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
    number_the_rest(labels, count);
}
