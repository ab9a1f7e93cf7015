// Loops that gcc gives a second, shorter way round. Each outer loop has 111 iterations.
#define KEPT __attribute__((noipa))

volatile int sink;

KEPT int skipping_a_test(long x)
{
    int steps = 0;
    while (x != 1) {
        if (x & 1)
            x = 3 * x + 1;
        else
            x /= 2;
        steps++;
    }
    return steps;
}

KEPT void triangle(int n)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j + 1 < n - i; j++)
            sink = j;
}

// At -O3 the path on which the arrays do not overlap gets a cycle of its own.
KEPT void versioned(int n, int m, double *sums, double *factors, double **rows)
{
    for (int k = 0; k < n; ++k)
        for (int j = 0; j < m; ++j)
            sums[j] += factors[k] * rows[k][j];
}

// The inner cycle has two entries.
KEPT void entered_midway(int n)
{
    for (int i = 0; i < n; i++) {
        if (sink & 1)
            goto second;
    first:
        if (++sink % 5 == 0)
            continue;
    second:
        if ((sink += 2) % 7)
            goto first;
    }
}

int main(void)
{
    static double sums[20], factors[111], row[20], *rows[111];
    for (int k = 0; k < 111; k++)
        rows[k] = row;
    sink = skipping_a_test(27);
    triangle(111);
    entered_midway(111);
    versioned(111, 20, sums, factors, rows);
    return 0;
}
