/* Findings about a capture, each with the frame and the Wireshark filter that show it. */
#pragma once

#include "study/study.h"

#define CAUSE_NETWORK "network"
#define CAUSE_HOST "host"
#define CAUSE_CAPTURE "capture"

struct claims {
    struct study *study;
    const struct observed_input *input;
    struct judgement *judgement;
};

struct display_filter {
    char text[sizeof(((struct finding *)NULL)->filter)];
};

struct claim {
    const char *id;
    enum severity severity;
    const char *cause;
    int64_t weight; /* ranks it among those of its id, of which only the heaviest are kept */
    struct place place;
    struct display_filter filter; /* empty to show just that frame */
};

void claims_add(struct claims *claims, struct claim claim, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* The gravest first, and a capture's own faults after the network's. */
void claims_rank(struct judgement *judgement);

const struct observed_file *file_of_frame(const struct observed_input *input, int64_t number);

/* These are empty where Wireshark would not decode the path's frames. */
struct display_filter filter_of_path(const struct path *path, const char *format, ...)
    PRINTF_LIKE(2, 3);
struct display_filter filter_of_dscp(const struct path *path, unsigned tos);
struct display_filter filter_of_ecn(const struct path *path, enum ecn ecn);
struct display_filter filter_of_psn(const struct half *half, uint32_t psn); /* and its answers */
struct display_filter filter_of_either(struct display_filter one, struct display_filter other);

/* Those of them that are in the same file as the first. */
struct display_filter filter_of_frames(const struct observed_input *input, const int64_t *numbers,
                                       size_t count);

static inline struct formatted name_of(const struct endpoint *endpoint)
{
    return address_format_ip(&endpoint->row.address);
}

void find_loss(struct claims *claims);
void find_stalls(struct claims *claims, const struct path *path);
void find_in_marks(struct claims *claims, const struct path *path);
void find_marks(struct claims *claims);
void find_pauses(struct claims *claims);
void find_in_capture(struct claims *claims);
void find_in_files(struct claims *claims);
