#include "base/random.h"

/*
 * Von Neumann's method, which needs no logarithm: a uniform draw x is kept with probability e^-x,
 * which is the chance that it starts a falling run of odd length. Each refusal adds one.
 */
uint64_t random_exponential_q32(struct random *random)
{
    for (uint64_t whole = 0;; whole++) {
        uint64_t first = random_next(random);
        uint64_t last = first;
        bool odd = true;
        for (uint64_t next; (next = random_next(random)) < last; last = next)
            odd = !odd;
        if (odd)
            return whole << 32 | first >> 32;
    }
}
