/*
 * The diagnosis of a primary and its standby: what limits each one's clients, by the rules for a
 * lone server, and why replay is behind.
 */
#pragma once

#include "models/observe/evidence.h"

/* Both have the whole run's outcome, scenario and readings, and the rest from their own server. */
void diagnose_pair(const Evidence *primary, const Evidence *standby);
