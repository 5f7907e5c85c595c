/* The parts of a flow that say how it reacts: `rc`, `dcqcn`, `misbehave` and `remote`. */
#pragma once

#include "spec/values.h"

struct rc_settings {
    int64_t window_frames, depth, ack_every_frames, timeout_ns, retries;
};

enum dcqcn_form { DCQCN_NVIDIA, DCQCN_PAPER };

/* Alpha, and the share of it that each period keeps, are in these parts. */
#define DCQCN_ALPHA_WHOLE 1024

struct dcqcn_settings {
    int form; /* enum dcqcn_form */
    bool clamps_always, clamps_after_timer;
    int64_t increase_ns, increase_bytes; /* the second is 0 without a byte counter */
    int64_t threshold, additive_bps, hyper_bps;
    int64_t most_bps, least_bps, first_bps; /* the first and last are 0 for the link's */
    int64_t cut_shift, least_kept_percent, cut_ns;
    int64_t alpha_kept, alpha_ns, first_alpha;
    int64_t cnp_gap_ns, cnp_dscp, cnp_pcp, priorities;
};

struct misbehaviour {
    bool ignores_cnps;
    int64_t bad_icrc_ppb, bad_psn_ppb;
};

/* A QP of a real RDMA stack, which is connected to `local_qpn` at the sender's address. */
struct remote_qp {
    struct ip_address address; /* of version 0 where the far end is one of the tester's ports */
    struct mac_address mac;
    int64_t qpn, local_qpn, psn, key, buffer, buffer_bytes;
};

/* A trial is plain data, so it takes these without their origins. */
#define WITH_ORIGIN(name, type)                                                                    \
    struct name {                                                                                  \
        struct origin origin;                                                                      \
        type is;                                                                                   \
    }

WITH_ORIGIN(rc_keys, struct rc_settings);
WITH_ORIGIN(dcqcn_keys, struct dcqcn_settings);
WITH_ORIGIN(misbehaviour_keys, struct misbehaviour);
WITH_ORIGIN(remote_keys, struct remote_qp);

extern const struct schema RC_SCHEMA, DCQCN_SCHEMA, MISBEHAVIOUR_SCHEMA, REMOTE_SCHEMA;
extern const struct rc_settings USUAL_RC;
extern const struct dcqcn_keys DCQCN_PRESETS[]; /* by form */

/* These fill in what the file left out. */
void rc_complete(struct rc_keys *rc, bool is_read);
bool dcqcn_complete(struct dcqcn_keys *dcqcn, struct error *error);
