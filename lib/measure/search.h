/* Finds where a question's answer turns from no to yes, with few questions. */
#pragma once

#include "base/common.h"

struct search {
    bool (*is_beyond)(void *context, int64_t value); /* taken to be false for 0 */
    void *context;
    int64_t guess, most; /* a good guess saves questions, and none is asked far above the answer */
    int64_t precision; /* it ends once the answers are this part of the value apart, or adjacent */
};

struct bracket {
    int64_t below;  /* the greatest value that was not beyond, and the last such to be tried */
    int64_t beyond; /* likewise the least that was; UNMEASURED if not even the most is */
};

struct bracket search_boundary(const struct search *search);
