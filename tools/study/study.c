#include "tools/study/study.h"

#include "results/record/embedded.h"

#include <string.h>

void study_close(Study *study)
{
    if (!study)
        return;
    for (int i = 0; i < study->runs.count; i++)
        run_destroy(study->runs.items[i]);
    plan_destroy(study->plan);
    files_destroy(study->files);
    arena_destroy(study->arena);
}

const char *study_path(const Study *study, const char *file)
{
    return arena_printf(study->arena, "%s/%s", study->folder, file);
}

bool study_has_file(const Study *study, const char *file)
{
    const char *path = study_path(study, file);

    return g_str_has_prefix(path, BUILT_IN) ? embedded_text(path + strlen(BUILT_IN)) != NULL
                                            : g_file_test(path, G_FILE_TEST_EXISTS);
}
