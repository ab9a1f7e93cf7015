// Reads one field of each large record. The cure moves the other fields out.
// expect: code=strided-access stride=200 name=account.balance
#include "planted.h"
#include <vector>

struct Account {
#ifndef CURED
    char owner[64], address[128];
#endif
    long balance;
};

HOT long total_balance(const std::vector<Account> &accounts)
{
    long total = 0;
    for (const Account &account : accounts)
        total += account.balance; // planted
    return total;
}

int main()
{
    std::vector<Account> accounts(input(150000));
    while (another_round(accounts.size(), accounts.size()))
        result = total_balance(accounts);
}
