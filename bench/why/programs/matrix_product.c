// The textbook matrix product. The cure swaps the two inner loops.
// expect: code=strided-access stride=6144 name=b[]
#include "planted.h"

HOT void multiply(int rows, int n, const double *a, const double *b, double *restrict c)
{
    for (int i = 0; i < rows; i++) {
#ifdef CURED
        for (int k = 0; k < n; k++)
            for (int j = 0; j < n; j++)
                c[i * n + j] += a[i * n + k] * b[k * n + j];
#else
        for (int j = 0; j < n; j++) {
            double sum = 0;
            for (int k = 0; k < n; k++)
                sum += a[i * n + k] * b[k * n + j]; // planted
            c[i * n + j] += sum;
        }
#endif
    }
}

int main(void)
{
    size_t rows = input(8), n = input(768);
    double *a = ARRAY(double, n *n), *b = ARRAY(double, n *n), *c = ARRAY(double, n *n);
    while (another_round(n, rows * n * n))
        multiply((int)rows, (int)n, a, b, c);
}
