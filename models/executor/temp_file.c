#include "models/executor/temp_file.h"

void temp_file_write(ExecState *exec, TempFile *temp, int64_t bytes)
{
    Proc *self = &exec->self->proc;
    Stats *stats = &self->instance->stats;
    int64_t page = divide_up(temp->written_to, PAGE_BYTES);

    if (!temp->file)
        temp->file = file_create(self->instance->machine->page_cache, 0);
    if (temp->size == 0 && bytes > 0) {
        stats->temp_files++;
        proc_spend(self, exec_costs(exec)->file_change);
    }
    temp->written_to += bytes;
    stats->temp_bytes += larger(temp->written_to - temp->size, 0);
    temp->size = larger(temp->size, temp->written_to);

    for (; page < divide_up(temp->written_to, PAGE_BYTES); page++, exec->temp_written++) {
        proc_wait_start(self, WAIT_BUF_FILE_WRITE);
        file_write(&self->task, temp->file, page, 1);
        proc_wait_end(self, WAIT_BUF_FILE_WRITE);
    }
}

void temp_file_read(ExecState *exec, TempFile *temp, int64_t bytes)
{
    Proc *self = &exec->self->proc;
    int64_t page = divide_up(temp->read_to, PAGE_BYTES);

    temp->read_to = smaller(temp->read_to + bytes, temp->size);
    for (; page < divide_up(temp->read_to, PAGE_BYTES); page++, exec->temp_read++) {
        proc_wait_start(self, WAIT_BUF_FILE_READ);
        file_read(&self->task, temp->file, page);
        proc_wait_end(self, WAIT_BUF_FILE_READ);
    }
}

void temp_file_close(ExecState *exec, TempFile *temp, bool failed)
{
    bool used = temp->size > 0;

    *temp = (TempFile){.file = temp->file};
    if (used && !failed)
        file_truncate(&exec->self->proc.task, temp->file, 0);
}

void tuplestore_pass_row(ExecState *exec, TempFile *temp, const Plan *plan, int count, bool stored)
{
    if (count * plan_chunk_bytes(plan) <= exec_work_mem(exec))
        return;
    if (stored)
        temp_file_read(exec, temp, plan_taped_bytes(plan));
    else
        temp_file_write(exec, temp, count * plan_taped_bytes(plan) - temp->written_to);
}
