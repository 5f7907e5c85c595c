/*
 * What the fuzz targets share. They write files where they run, so start them in an empty folder.
 */
#pragma once

#include "report/report.h"
#include "spec/policy.h"

#include <assert.h>

/* The names are libFuzzer's. Each target has the first, and either driver the last. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most_bytes, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most_bytes);

#define FUZZ_DIVIDER "\n@@@@\n"
extern const char *const FUZZ_PATHS[2];

/* An input is one file, or two with the divider between them. Returns how many it wrote. */
size_t fuzz_write_files(const uint8_t *data, size_t size);

/* The shipped default. */
const struct policy *fuzz_policy(void);

/* Makes every output of a new result, which must also be read back once it is saved. */
void fuzz_render_fresh(const struct report *report);

/* Makes every output of the first file, and compares it with the second, or else with itself. */
void fuzz_report_and_compare(size_t count);
