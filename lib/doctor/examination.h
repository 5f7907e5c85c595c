/* What the parts of a diagnosis share. */
#pragma once

#include "doctor/diagnose.h"

struct examination {
    const struct survey *survey;
    const struct host *host;
    const struct policy *policy; /* may be NULL */
    struct judgement *judgement;

    /* With a policy and no testbed, a host whose RoCE engines are not all off runs RoCE itself. */
    bool is_production;

    /* What could not be read of the port or host in hand. Each list goes into one note. */
    char unknown[512], unchecked[512];
};

void note_unknown(struct examination *exam, const char *what);

/* For a setting that a policy decides: without it, the host cannot be said to follow one. */
void note_unknown_setting(struct examination *exam, const char *what);

/* For what harms a tester, but not a host that runs RoCE itself. */
static inline enum severity severity_for_tester(const struct examination *exam,
                                                enum severity severity)
{
    return exam->is_production ? SEVERITY_NOTE : severity;
}

/* For what makes one port useless, which may be a spare unless a testbed names it. */
static inline enum severity severity_if_wired(const struct surveyed_port *port)
{
    return port->wired ? SEVERITY_ERROR : SEVERITY_WARNING;
}

void examine_card(struct examination *exam, const struct surveyed_port *port);
void examine_slot(struct examination *exam, const struct surveyed_port *port);
void examine_link(struct examination *exam, const struct surveyed_port *port);
void examine_numa(struct examination *exam, const struct surveyed_port *port);
void examine_qos(struct examination *exam, const struct surveyed_port *port);
void examine_roce(struct examination *exam, const struct surveyed_port *port);

void examine_hugepages(struct examination *exam);
void examine_power(struct examination *exam);
void examine_rights(struct examination *exam);
