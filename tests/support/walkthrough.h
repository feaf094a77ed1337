/* Runs the commands of a page of the manual, from the page's own text. */
#pragma once

#include "tests/support/command.h"

/*
 * Runs each ```sh block of docs/walkthroughs/NAME.md in the sandbox, with pgsim on the PATH, and
 * fails the test if a command does. Returns all their standard output on one line, to g_free.
 */
char *walkthrough_run(Sandbox *box, const char *name);
