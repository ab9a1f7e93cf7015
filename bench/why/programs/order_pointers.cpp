// Visits objects through shuffled pointers. The cure keeps them in the order of their addresses.
// expect: code=scattered-access name=order->quantity
#include "planted.h"
#include <vector>

struct Order {
    long id, customer, quantity, price;
};

HOT long total_quantity(const std::vector<Order *> &orders)
{
    long total = 0;
    for (const Order *order : orders)
        total += order->quantity; // planted
    return total;
}

int main()
{
    size_t count = input(3000000);
    Order *pool = ARRAY(Order, count);
    std::vector<Order *> orders(count);
#ifdef CURED
    for (size_t i = 0; i < count; i++)
        orders[i] = &pool[i];
#else
    for (Order *&order : orders)
        order = &pool[random_below(count)];
#endif
    while (another_round(count, count))
        result = total_quantity(orders);
}
