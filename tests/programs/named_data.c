// After "names:" comes all that a line touches. A name after "also:" is right but not demanded.
#include <stddef.h>
#include <stdlib.h>

#define APART __attribute__((noinline))

struct node {
    long key;
    struct node *next;
};

typedef struct {
    double position[3], mass;
    int kind;
} particle;

struct queue {
    long produced, consumed;
    unsigned is_open : 1;
    int before[64], after[64];
    struct node *head;
};

struct text {
    long length;
    long codes[];
};

struct queue queue;
int histogram[256];

APART long walk(const struct node *node)
{
    long sum = 0;
    while (node) {
        sum += node->key;  // names: node->key
        node = node->next; // names: node->next
    }
    return sum;
}

APART void multiply(const double *a, const double *b, double *restrict c, long n)
{
    for (long i = 0; i < n; i++) {
        for (long j = 0; j < n; j++) {
            double sum = 0;
            for (long k = 0; k < n; k++)
                sum += a[i * n + k] * b[k * n + j]; // names: a[] b[] also: *a *b
            c[i * n + j] = sum;                     // names: c[] also: *c
        }
    }
}

APART double weigh(const particle *particles, int count)
{
    double total = 0;
    for (int i = 0; i < count; i++)
        total += particles[i].mass; // names: particles[].mass also: particles->mass
    return total;
}

APART void accumulate(long *sum, const long *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *sum += values[i]; // names: *sum values[] also: *values
}

APART void consume(void)
{
    queue.consumed++; // names: queue.consumed
}

APART void tally(const unsigned char *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        histogram[bytes[i]]++; // names: histogram[] bytes[] also: *bytes
}

APART long second_key(const struct queue *q)
{
    return q->head->next->key; // names: q->head q->head->next q->head->next->key
}

APART int shifted(const struct queue *q, long i)
{
    return q->after[i - 1]; // names: also: q->after[]
}

APART int is_open(const void *opaque)
{
    const struct queue *q = opaque;
    return q->is_open; // names: q->is_open
}

APART long code_at(const struct text *text, long i)
{
    return text->codes[i]; // names: text->codes[]
}

APART double downcast(const struct node *node)
{
    return ((const particle *)node)->mass; // names:
}

APART int cell(int **rows, int i, int j)
{
    return rows[i][j]; // names: rows[] rows[][]
}

APART int on_stack(const unsigned char *bytes, int count)
{
    int seen[256] = {0};
    for (int i = 0; i < count; i++)
        seen[bytes[i]] += i; // names: seen[] bytes[] also: *bytes
    return seen[count & 255];
}

int main(int count, char **words)
{
    static struct node nodes[1 << 16];
    for (int i = 0; i + 1 < 1 << 16; i++)
        nodes[i * 4099 & 0xffff].next = &nodes[(i + 1) * 4099 & 0xffff];
    long sum = 0;
    for (int round = count > 1 ? atoi(words[1]) : 0; round; round--)
        sum += walk(&nodes[round & 1]);
    return sum != 0;
}
