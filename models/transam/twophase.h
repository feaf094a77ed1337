/*
 * Prepared transactions (twophase.c). xact.h declares PREPARE and its two endings.
 *
 * Left out: creating and removing a state file's directory entry costs time, but not a sync.
 */
#pragma once

#include "models/transam/transam_state.h"

/* CheckPointTwoPhase: the state of those still prepared moves from the WAL to files. */
void two_phase_checkpoint(Proc *self, Transam *transam);
