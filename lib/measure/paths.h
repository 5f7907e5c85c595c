/* What an idle switch carries, how fast, and with which DSCP. None of this sends a pause. */
#pragma once

#include "measure/bench.h"

/* Learns each hop's latency and the largest frame, which all timing rests on. Once is enough. */
bool paths_learn(struct bench *bench);

/* The ports, of those in a mask, at which an IP packet of this size from `from` arrives. */
uint64_t paths_reached(struct bench *bench, size_t from, uint64_t ports, uint8_t code,
                       int64_t packet_bytes);

/* The largest packet up to `most_bytes` that arrives, or 0. */
int64_t paths_mtu(struct bench *bench, size_t from, size_t to, uint8_t code, int64_t most_bytes);

/* This size goes as RoCE. The others go as plain UDP, which can have any length. */
#define SMALL_PACKET_BYTES 108
#define DSCP_NEVER_ARRIVED (-1)

/*
 * The DSCP with which each code arrives over a hop. One frame that differs from the sent decides.
 */
void paths_arriving_dscps(struct bench *bench, size_t from, int dscps[DSCP_COUNT]);

/* The DSCP with which a code is sent. */
int paths_sent_dscp(const struct bench *bench, unsigned code);
