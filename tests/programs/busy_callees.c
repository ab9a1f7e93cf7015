// A loop that costs nothing itself and everything through its callee, and a function that calls
// itself from a loop.

volatile unsigned sink;

__attribute__((noinline)) void work(void)
{
    for (unsigned i = 0; i < 100000; i++)
        sink += i;
}

__attribute__((noinline)) void drive(unsigned rounds)
{
    for (unsigned round = 0; round < rounds; round++)
        work(); // calls work
}

__attribute__((noinline)) void descend(unsigned depth)
{
    for (unsigned turn = 0; turn < 2; turn++) {
        if (depth)
            descend(depth - 1);
        else
            drive(1);
    }
}

int main(void)
{
    drive(400);
    descend(7);
    return 0;
}
