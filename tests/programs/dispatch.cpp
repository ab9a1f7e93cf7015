// Indirect calls whose targets and counts are known. A comment names each site's line.
extern "C" int atoi(const char *);

#define APART __attribute__((noinline))

namespace shapes {
struct Shape {
    virtual int area(int) const = 0;
};
struct Square : Shape {
    APART int area(int side) const override { return side * side; }
};
struct Strip : Shape {
    APART int area(int side) const override { return side; }
};
} // namespace shapes

APART static int twice(int x) { return 2 * x; }
APART static int negate(int x) { return -x; }

static shapes::Square square;
static shapes::Strip strip;
shapes::Shape *volatile all_shapes[] = {&square, &strip};
int (*volatile steps[])(int) = {twice, negate};
char from[64], to[64];

APART int measure(int rounds)
{
    int sum = 0;
    for (int i = 0; i < rounds; i++) {
        __builtin_memcpy(to, from, i % 3 + 1);
        sum += all_shapes[i % 10 == 0]->area(i & 7); // virtual call
        if (i % 2)
            sum += steps[i % 4 == 1](i); // pointer call
    }
    return sum;
}

int main(int, char **words)
{
    return measure(atoi(words[1])) == 1;
}
