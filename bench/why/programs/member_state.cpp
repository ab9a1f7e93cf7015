// Keeps its state in a member that the output bytes may alias. The cure works on a copy.
// expect: code=memory-dependency name=this->level
#include "planted.h"

struct Integrator {
    float level = 0;

    HOT void process(const float *in, uint8_t *positive, size_t count)
    {
#ifdef CURED
        float level = this->level;
#endif
        for (size_t i = 0; i < count; i++) {
            level += in[i]; // planted
            positive[i] = level > 0;
        }
#ifdef CURED
        this->level = level;
#endif
    }
};

int main()
{
    size_t count = input(5000);
    const float *in = random_floats(count);
    uint8_t *positive = ARRAY(uint8_t, count);
    Integrator *integrator = ARRAY(Integrator, 1);
    while (another_round(count, count))
        integrator->process(in, positive, count);
}
