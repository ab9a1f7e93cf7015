// Sums each column of a table that is stored by rows. The cure swaps the loops.
// expect: code=strided-access stride=4096 name=cells[]
#include "planted.h"

HOT void sum_columns(const int *cells, int *sums, size_t rows, size_t columns)
{
#ifdef CURED
    memset(sums, 0, columns * sizeof *sums);
    for (size_t row = 0; row < rows; row++)
        for (size_t column = 0; column < columns; column++)
            sums[column] += cells[row * columns + column];
#else
    for (size_t column = 0; column < columns; column++) {
        int sum = 0;
        for (size_t row = 0; row < rows; row++)
            sum += cells[row * columns + column]; // planted
        sums[column] = sum;
    }
#endif
}

int main(void)
{
    size_t rows = input(1500), columns = input(1024);
    int *cells = ARRAY(int, rows *columns), *sums = ARRAY(int, columns);
    while (another_round(rows, rows * columns))
        sum_columns(cells, sums, rows, columns);
}
