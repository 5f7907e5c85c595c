/* A measured value, and how far the truth may be from it. */
#pragma once

#include <math.h>
#include <stdbool.h>

struct estimate {
    double value, error;
};

#define NO_ESTIMATE ((struct estimate){NAN, NAN})

static inline bool estimate_exists(struct estimate estimate)
{
    return !isnan(estimate.value);
}

static inline struct estimate estimate_between(double low, double high)
{
    return (struct estimate){(low + high) / 2, (high - low) / 2};
}

static inline struct estimate estimate_scaled(struct estimate estimate, double factor)
{
    return (struct estimate){estimate.value * factor, estimate.error * factor};
}
