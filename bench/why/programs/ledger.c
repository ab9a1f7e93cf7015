// Treats credits and debits differently, and they come in no order. The cure has them sorted.
// expect: code=unpredictable-branch
#include "planted.h"

struct ledger {
    long credits[16], debits, largest_debit;
};

HOT void post(struct ledger *ledger, const short *amounts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (amounts[i] > 0) { // planted
            ledger->credits[i % 16] += amounts[i];
        } else {
            ledger->debits++;
            ledger->largest_debit = amounts[i];
        }
    }
}

int main(void)
{
    size_t count = input(300000);
    short *amounts = ARRAY(short, count);
    for (size_t i = 0; i < count; i++)
#ifdef CURED
        amounts[i] = (short)((int)(i * 1000 / count) - 300);
#else
        amounts[i] = (short)((int)random_below(1000) - 300);
#endif
    struct ledger *ledger = ARRAY(struct ledger, 1);
    while (another_round(count, count))
        post(ledger, amounts, count);
}
