/* Whether an mlx5's own RoCE engine is on. If it is, it keeps UDP port 4791 from software. */
#pragma once

#include "host/card.h"

enum roce_engine { ROCE_ENGINE_UNKNOWN, ROCE_ENGINE_OFF, ROCE_ENGINE_ON };

/* From OFED's sysfs file where there is one, and otherwise from devlink. */
enum roce_engine roce_engine_read(const struct host *host, const struct card *card);

/* Appends the commands that turn it off. */
void roce_engine_append_remedy(const struct card *card, char *text, size_t size);
