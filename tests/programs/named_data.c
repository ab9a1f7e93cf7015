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
    return q->is_open ? 3 : 8; // names: q->is_open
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

// The object follows its header, as in CPython.
APART long sum_after_headers(struct node *header)
{
    long sum = 0;
    while (header) {
        const struct text *text = (const struct text *)(header + 1);
        sum += text->length;   // names: also: text->length
        header = header->next; // names: header->next
    }
    return sum;
}

APART int after_common_part(const char *left, const char *right, const char *start)
{
    const char *at = start;
    while (*at == ' ')
        at++;
    size_t length = at - start;
    while (left[length] == right[length]) // names: left[] right[] also: *at at[] *left *right
        length++;
    return (int)length;
}

void (*volatile takes_eight)(long, long, long, long, long, long, long, int *);

// Arguments are pushed, and all registers are in use.
APART long crowded(const struct node *a, const struct node *b, const struct node *c,
                   const struct node *d, const struct node *e, const struct node *f, long n)
{
    int seen[256] = {0};
    long sum = 0;
    for (long i = 0; i < n; i++) {
        takes_eight(i, sum, n, 3, 4, 5, 6, seen);
        seen[sum & 255] = 1; // names: seen[] also: sum
        sum += a->key;       // names: a->key also: a sum
        sum ^= b->key;       // names: b->key also: b sum
        sum += c->key;       // names: c->key also: c sum
        sum ^= d->key;       // names: d->key also: d sum
        sum += e->key;       // names: e->key also: e sum
        sum ^= f->key;       // names: f->key also: f sum
    }
    return sum;
}

static inline void mark(int *odd, int *even, const unsigned char *bytes, int count)
{
    for (int i = 0; i < count; i++) {
        odd[bytes[i]] += i;
        even[bytes[i] / 2] ^= i;
    }
}

// The pointers are described by their distance from the stack pointer.
APART int two_on_stack(const unsigned char *bytes, int count)
{
    int odds[256] = {0}, evens[256] = {0};
    mark(odds, evens, bytes, count);
    return odds[count & 255] + evens[count & 255];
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
