/* Whether a port's link is up, as fast as it should be, and fit for RoCE's largest frames. */
#include "doctor/examination.h"

#include <string.h>

/* A payload of 4096 bytes with the longest headers, rounded up as is usual. */
#define ROCE_4096_MTU_BYTES 4200

/* For when the driver cannot be asked. Each family also has slower models. */
static int64_t usual_speed_bps(const struct card *card)
{
    static const int64_t gbps[] = {
        [CARD_CONNECTX_3] = 40,  [CARD_CONNECTX_4] = 100,    [CARD_CONNECTX_5] = 100,
        [CARD_CONNECTX_6] = 200, [CARD_CONNECTX_6_DX] = 100, [CARD_CONNECTX_7] = 400,
        [CARD_CONNECTX_8] = 400,
    };
    if (!card->model || card->is_virtual_function || (size_t)card->generation >= COUNT_OF(gbps))
        return UNMEASURED;
    return (strstr(card->model, "Lx") ? 25 : gbps[card->generation]) * GIGA;
}

struct wanted_speed {
    int64_t bps;
    const char *source;
};

static struct wanted_speed wanted_speed_of(const struct examination *exam,
                                           const struct surveyed_port *port)
{
    if (port->wired && port->wired->speed_bps)
        return (struct wanted_speed){port->wired->speed_bps, "the testbed says"};
    if (exam->policy && exam->policy->speed_bps)
        return (struct wanted_speed){exam->policy->speed_bps, "the policy says"};
    if (port->link.fastest_bps != UNMEASURED)
        return (struct wanted_speed){port->link.fastest_bps, "it can do"};
    return (struct wanted_speed){usual_speed_bps(&port->card), "such cards usually do"};
}

static void find_in_speed(struct examination *exam, const struct surveyed_port *port)
{
    struct wanted_speed wanted = wanted_speed_of(exam, port);
    int64_t speed_bps = port->link.speed_bps;
    if (speed_bps == UNMEASURED) {
        note_unknown(exam, "link speed");
        return;
    }

    /* A run refuses an mlx5 whose link is not what its testbed says, even a faster one. */
    bool is_refused = port->wired && port->wired->speed_bps && card_is_mlx5(&port->card);
    if (speed_bps == wanted.bps || (speed_bps > wanted.bps && !is_refused))
        return;
    judgement_add_finding(
        exam->judgement, "link-speed", is_refused ? SEVERITY_ERROR : SEVERITY_WARNING,
        "the link of %s came up at %s, and %s %s", port->label, format_speed(speed_bps).text,
        wanted.source, format_speed(wanted.bps).text);
    if (port->link.fastest_bps != UNMEASURED && port->link.fastest_bps < wanted.bps)
        prescribe(exam->judgement, "# use a faster card or cable: this port offers %s at most",
                  format_speed(port->link.fastest_bps).text);
    else
        prescribe(exam->judgement,
                  "ethtool -s %s speed %ld autoneg on  # the cable and the switch's port must "
                  "offer it too",
                  port->card.interface, (long)(wanted.bps / MEGA));
}

static void find_in_state(struct examination *exam, const struct surveyed_port *port)
{
    const char *interface = port->card.interface;
    if (port->link.state == LINK_UNKNOWN) {
        note_unknown(exam, "link state");
    } else if (port->link.state == LINK_DISABLED) {
        judgement_add_finding(exam->judgement, "link-down", severity_if_wired(port),
                              "%s is administratively down", port->label);
        prescribe(exam->judgement, "ip link set %s up", interface);
    } else if (port->link.state == LINK_NO_CARRIER) {
        judgement_add_finding(exam->judgement, "link-down", severity_if_wired(port),
                              "%s has no link: check the cable, and the speed and FEC at both ends",
                              port->label);
        prescribe(exam->judgement, "ethtool %s  # its last line may give the cause", interface);
    } else if (port->card.address[0]) { /* a veth's speed means nothing */
        find_in_speed(exam, port);
    }
}

static void find_in_mtu(struct examination *exam, const struct surveyed_port *port)
{
    int64_t mtu_bytes = port->link.mtu_bytes;
    int64_t switch_bytes =
        exam->policy && exam->policy->mtu_bytes ? exam->policy->mtu_bytes : INT64_MAX;
    if (mtu_bytes == UNMEASURED) {
        note_unknown(exam, "MTU");
    } else if (mtu_bytes > switch_bytes) {
        judgement_add_finding(exam->judgement, "mtu-above-policy", SEVERITY_WARNING,
                              "%s has an MTU of %ld, and the policy's switch carries only %ld",
                              port->label, (long)mtu_bytes, (long)switch_bytes);
        prescribe(exam->judgement, "ip link set %s mtu %ld", port->card.interface,
                  (long)switch_bytes);
    } else if (mtu_bytes < ROCE_4096_MTU_BYTES && switch_bytes >= ROCE_4096_MTU_BYTES) {
        judgement_add_finding(exam->judgement, "mtu-small", SEVERITY_WARNING,
                              "%s has an MTU of %ld, too small for RoCE's path MTU of 4096",
                              port->label, (long)mtu_bytes);
        prescribe(exam->judgement, "ip link set %s mtu %d", port->card.interface,
                  ROCE_4096_MTU_BYTES);
    }
}

void examine_link(struct examination *exam, const struct surveyed_port *port)
{
    find_in_state(exam, port);
    find_in_mtu(exam, port);
    if (!port->has_default_route || exam->is_production)
        return;
    judgement_add_finding(exam->judgement, "default-route",
                          port->wired ? SEVERITY_ERROR : SEVERITY_NOTE,
                          "%s carries the host's default route, so a run on it could cut the host "
                          "off",
                          port->label);
    prescribe(exam->judgement, "# use another port, or give `run` --allow-default-route");
}
