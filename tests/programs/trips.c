// Loops of several shapes, for follow_program. The body of each begins ten times.
#define KEPT __attribute__((noinline))

volatile int sink, ten = 10;
int values[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 0};

KEPT int below(int value, int limit)
{
    sink = value;
    return value < limit;
}

KEPT void counted(int count)
{
    for (int i = 0; i < count; i++)
        sink = i;
}

KEPT void tested_by_a_call(int count)
{
    for (int i = 0; below(i, count); i++)
        sink = i;
}

KEPT void two_tests(int count)
{
    for (int i = 0; i < count + 5 && values[i]; i++)
        sink = i;
}

KEPT void two_tests_ended_by_the_first(int count)
{
    for (int i = 0; i < count && values[i]; i++)
        sink = i;
}

KEPT void tested_last(int count)
{
    int i = 0;
    do {
        sink = i;
    } while (++i < count);
}

KEPT void broken_off(int count)
{
    for (int i = 0; i < count + 5; i++) {
        if (values[i] == count)
            break;
        sink = i;
    }
}

KEPT void broken_off_after_work(int count)
{
    for (int i = 1;; i++) {
        sink = i;
        if (i == count)
            break;
        sink = -i;
    }
}

KEPT void with_a_choice(int count)
{
    for (int i = 0; i < count; i++) {
        if (values[i] & 1)
            sink = i;
        else
            below(i, 0);
    }
}

KEPT void with_a_rare_choice(int count)
{
    for (int i = 0; i < count; i++) {
        if (values[i] == 3)
            below(i, 0);
    }
}

KEPT void searching(int count)
{
    for (int i = count - 1; i >= 0; i--) {
        if (values[i] != -1 && values[i + 1] == -1) {
            sink = i;
            break;
        }
    }
}

KEPT void carrying_a_value(int count)
{
    int previous = 0, sum = 1;
    for (int i = 0; i < count; i++) {
        int next = previous + sum;
        sink = previous;
        previous = sum;
        sum = next;
    }
}

int main(void)
{
    __asm__ volatile("int3");
    counted(ten);
    tested_by_a_call(ten);
    two_tests(ten);
    two_tests_ended_by_the_first(ten);
    tested_last(ten);
    broken_off(ten);
    broken_off_after_work(ten);
    with_a_choice(ten);
    with_a_rare_choice(ten);
    searching(ten);
    carrying_a_value(ten);
    __asm__ volatile("int3");
    return 0;
}
