/* Files of the source tree that the binary carries; scripts/rules.mk lists them. */
#pragma once

typedef struct EmbeddedFile {
    const char *path; /* from the top of the tree, such as "scenarios/machines/default.yaml" */
    const char *text;
} EmbeddedFile;

/* Ends with a NULL path. */
extern const EmbeddedFile embedded_files[];

/* The text of the file at `path`, or NULL. */
const char *embedded_text(const char *path);
