#include "measure/curve_fit.h"

/* Half the square of 3.3 standard deviations: the fall in log likelihood at an interval's end. */
#define LIKELIHOOD_DROP 5.45

/* What a frame that breaks the curve costs, so that a stray one cannot veto a fit. */
#define STRAY_PROBABILITY 1e-9

/* Above Kmax all are marked. One that is not outweighs this many that are. */
#define UNMARKED_PENALTY 100
#define LEAST_SCORE_ABOVE_KMAX 100

#define LEAST_MARKS_ON_SLOPE 20
#define LEAST_SLOPE_FRAMES 4
#define NEARLY_ALL 0.97

/* The curve is straight, so neighbouring depths can share a bin at their mean. */
#define BIN_GROWTH 0.04
#define MOST_BINS 768
#define KMIN_STEPS 96
#define HALVINGS 24

struct slope_data {
    double top; /* the depth at which the slope ends, or the counts do */

    size_t count;
    struct bin {
        double depth, seen, marked;
    } bins[MOST_BINS];
};

/* The greatest depth below the run of marked frames at the top, or the deepest without a run. */
static int64_t find_cut(const struct mark_counts *counts)
{
    int64_t score = 0, best_score = LEAST_SCORE_ABOVE_KMAX - 1, cut = counts->deepest;
    for (int64_t depth = counts->deepest; depth >= 1; depth--) {
        score += counts->marked[depth] -
                 (int64_t)UNMARKED_PENALTY * (counts->seen[depth] - counts->marked[depth]);
        if (score > best_score) {
            best_score = score;
            cut = depth - 1;
        }
    }
    return cut;
}

/* Bins are finest at the first mark, near which Kmin lies. */
static void gather(const struct mark_counts *counts, int64_t cut, struct slope_data *data)
{
    int64_t first_mark = 1;
    while (first_mark < cut && counts->marked[first_mark] == 0)
        first_mark++;
    data->top = (double)cut + 0.5;
    data->count = 0;
    for (int64_t depth = 1; depth <= cut && data->count < MOST_BINS;) {
        int64_t end = min_i64(
            cut + 1, depth + 1 + (int64_t)(fabs((double)(depth - first_mark)) * BIN_GROWTH));
        struct bin bin = {0};
        for (; depth < end; depth++) {
            bin.depth += (double)depth * counts->seen[depth];
            bin.seen += counts->seen[depth];
            bin.marked += counts->marked[depth];
        }
        if (bin.seen > 0)
            data->bins[data->count++] = (struct bin){bin.depth / bin.seen, bin.seen, bin.marked};
    }
}

static double log_likelihood(const struct slope_data *data, double kmin, double at_top)
{
    double sum = 0;
    for (const struct bin *bin = data->bins; bin < data->bins + data->count; bin++) {
        double probability = at_top * (bin->depth - kmin) / (data->top - kmin);
        if (bin->marked > 0)
            sum += bin->marked * log(fmax(probability, STRAY_PROBABILITY));
        if (probability > 0)
            sum += (bin->seen - bin->marked) * log(fmax(1 - probability, STRAY_PROBABILITY));
    }
    return sum;
}

/* The likelihood has one peak in the probability at the top, where its derivative is zero. */
static double best_at_top(const struct slope_data *data, double kmin)
{
    double low = STRAY_PROBABILITY, high = 1;
    for (int i = 0; i < HALVINGS; i++) {
        double at_top = sqrt(low * high), derivative = 0;
        for (const struct bin *bin = data->bins; bin < data->bins + data->count; bin++) {
            double part = (bin->depth - kmin) / (data->top - kmin);
            if (part > 0)
                derivative +=
                    bin->marked / at_top - (bin->seen - bin->marked) * part / (1 - at_top * part);
        }
        *(derivative > 0 ? &low : &high) = at_top;
    }
    return sqrt(low * high);
}

/* Between a likely probability and an unlikely one, where the likelihood falls to `least`. */
static double edge_at_top(const struct slope_data *data, double kmin, double inside, double outside,
                          double least)
{
    for (int i = 0; i < HALVINGS / 2; i++) {
        double middle = (inside + outside) / 2;
        *(log_likelihood(data, kmin, middle) >= least ? &inside : &outside) = middle;
    }
    return outside;
}

struct range {
    double low, best, high;
};

struct profile {
    struct range kmin, at_top, slope;
};

static void widen(struct range *range, double low, double high)
{
    range->low = fmin(range->low, low);
    range->high = fmax(range->high, high);
}

/* Tries Kmin in steps, each with its best slope, and keeps all that the counts do not rule out. */
static struct profile profile_kmin(const struct slope_data *data, double lowest, double highest)
{
    double step = (highest - lowest) / KMIN_STEPS;
    double at_top[KMIN_STEPS + 1], likelihood[KMIN_STEPS + 1];
    int best = 0;
    for (int i = 0; i <= KMIN_STEPS; i++) {
        at_top[i] = best_at_top(data, lowest + i * step);
        likelihood[i] = log_likelihood(data, lowest + i * step, at_top[i]);
        best = likelihood[i] > likelihood[best] ? i : best;
    }
    double least = likelihood[best] - LIKELIHOOD_DROP, best_kmin = lowest + best * step;
    struct profile profile = {{INFINITY, best_kmin, 0},
                              {INFINITY, at_top[best], 0},
                              {INFINITY, at_top[best] / (data->top - best_kmin), 0}};
    for (int i = 0; i <= KMIN_STEPS; i++) {
        double kmin = lowest + i * step;
        if (likelihood[i] < least)
            continue;
        double low = edge_at_top(data, kmin, at_top[i], 0, least);
        double high = edge_at_top(data, kmin, at_top[i], fmin(1, 4 * at_top[i]), least);
        widen(&profile.kmin, fmax(lowest, kmin - step), fmin(highest, kmin + step));
        widen(&profile.at_top, low, high);
        widen(&profile.slope, low / (data->top - kmin), high / (data->top - kmin));
    }
    return profile;
}

static struct estimate estimate_of(struct range range)
{
    return (struct estimate){range.best, fmax(range.best - range.low, range.high - range.best)};
}

static void fit_slope(const struct slope_data *data, double blur, struct curve_fit *fit)
{
    struct profile profile = profile_kmin(data, 0, data->top - 1);
    profile = profile_kmin(data, profile.kmin.low, profile.kmin.high);
    fit->kmin = estimate_of(profile.kmin);
    if (fit->marks_on_slope < LEAST_MARKS_ON_SLOPE ||
        data->top - fit->kmin.value < LEAST_SLOPE_FRAMES + 2 * blur)
        return;
    fit->slope = estimate_of(profile.slope);
    if (!estimate_exists(fit->kmax))
        return;
    double beyond = fit->kmax.value - data->top;
    fit->pmax = estimate_of(profile.at_top);
    fit->pmax.value = fmin(1, fit->pmax.value + beyond * fit->slope.value);
    fit->pmax.error += beyond * fit->slope.error + fit->kmax.error * fit->slope.value;
    if (fit->pmax.value < NEARLY_ALL)
        return;
    /* A slope that reaches 100% has no step at Kmax, so the run of marks begins a little early. */
    double full = fit->kmin.value + 1 / fit->slope.value;
    double error = fit->kmax.error + fabs(full - fit->kmax.value);
    fit->kmax =
        (struct estimate){fmax(full, fit->kmax.value), error + fit->pmax.error / fit->slope.value};
    fit->pmax = (struct estimate){1, fit->pmax.error + 1 - fit->pmax.value};
}

/* A blurred step would pass for a steeper slope, so the slope is fitted only below the blur. */
struct curve_fit curve_fit(const struct mark_counts *counts, double blur)
{
    struct curve_fit fit = {0, 0, NO_ESTIMATE, NO_ESTIMATE, NO_ESTIMATE, NO_ESTIMATE};
    int64_t cut = find_cut(counts), top = max_i64(0, cut - (int64_t)ceil(2 * blur));
    for (int64_t depth = 1; depth <= counts->deepest; depth++) {
        fit.marks += counts->marked[depth];
        fit.marks_on_slope += depth <= top ? counts->marked[depth] : 0;
    }
    if (cut < counts->deepest)
        fit.kmin = fit.kmax = estimate_between((double)top, (double)cut + 1);
    if (fit.marks_on_slope > 0) {
        struct slope_data data;
        gather(counts, top, &data);
        fit_slope(&data, blur, &fit);
    }
    return fit;
}

double curve_expected_marks(const struct mark_counts *counts, double kmin, double kmax,
                            double slope)
{
    double marks = 0;
    for (int64_t depth = 1; depth <= counts->deepest; depth++) {
        double above = (double)depth - kmin;
        marks += counts->seen[depth] * ((double)depth > kmax ? 1
                                        : above > 0          ? fmin(1, slope * above)
                                                             : 0);
    }
    return marks;
}
