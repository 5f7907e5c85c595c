/* A first testbed, from the cards that a survey found. */
#pragma once

#include "doctor/survey.h"

/* Fails if the file exists, or if no port can be used. */
bool draft_testbed(const struct survey *survey, const char *path, struct error *error);
