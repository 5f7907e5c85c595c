/* The result as the document that scripts read. docs/results.md describes each key. */
#pragma once

#include "base/error.h"
#include "result/result.h"

#include <stdio.h>

/* Returns false without memory. A failed write shows in the stream's error flag. */
bool report_json(const struct result *result, FILE *out);
