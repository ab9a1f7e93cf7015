// Walks a list whose nodes lie in no order. The cure walks them as an array.
// expect: code=pointer-chase name=node->next
#include "planted.h"

struct node {
    struct node *next;
    long value;
};

HOT long sum_values(const struct node *first, size_t count)
{
    long sum = 0;
#ifdef CURED
    for (size_t i = 0; i < count; i++)
        sum += first[i].value;
#else
    (void)count;
    for (const struct node *node = first; node; node = node->next) // planted
        sum += node->value;                                        // planted
#endif
    return sum;
}

int main(void)
{
    size_t count = input(400000);
    struct node *nodes = ARRAY(struct node, count), *last = nodes;
    const uint32_t *order = permutation(count);
    for (size_t i = 0; i < count; i++)
        if (order[i])
            last = last->next = &nodes[order[i]];
    while (another_round(count, count))
        result = (double)sum_values(nodes, count);
}
