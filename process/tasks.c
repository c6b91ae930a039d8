#include "process/tasks.h"

#include "core/job/repetition.h"
#include "core/memory.h"
#include "process/image/copies.h"
#include "process/state.h"

static THREAD_LOCAL struct task *task_of_thread;

static struct task *take_task(struct process_pe *state)
{
    struct task *task = state->tasks;
    while (task && !atomic_compare_exchange_strong(&task->id, &(pid_t){0}, this_thread->kernel_id))
        task = task->next;
    if (task)
        return task;
    task = allocate(1, sizeof *task);
    task->id = this_thread->kernel_id;
    task->next = state->tasks;
    while (!atomic_compare_exchange_weak(&state->tasks, &task->next, task))
        continue;
    return task;
}

void tasks_add(void)
{
    task_of_thread = take_task(own_state());
    task_of_thread->counted_id = this_thread->kernel_id;
    task_of_thread->thread_pointer = __builtin_thread_pointer();
}

void tasks_remove(void)
{
    copies_hold();
    task_of_thread->thread_pointer = NULL;
    copies_let_go();
    task_of_thread->awaited = 0;
    task_of_thread->id = 0;
}

struct task *own_task(void)
{
    return task_of_thread;
}

/* A thread's ID is no other process's, and kill and /proc accept it. */
pid_t id_of_pe(const struct pe *pe)
{
    return pe->number ? pe->process->main_thread_id : job_pid;
}

pid_t shown_id_of_pe(const struct pe *pe)
{
    if (!active_repetition)
        return id_of_pe(pe);
    active_repetition->note_process_asked();
    return active_repetition->first_process + pe->number;
}

pid_t kernel_id_for(pid_t id)
{
    pid_t pe = active_repetition && id > 0 ? id - active_repetition->first_process : -1;
    return pe >= 0 && pe < job.npes ? id_of_pe(&job.pes[pe]) : id;
}

struct pe *pe_with_id(pid_t id)
{
    id = kernel_id_for(id);
    if (has_own_state() && id == id_of_pe(this_pe))
        return this_pe;
    for (int pe = 0; pe < job.npes && id > 0; pe++)
        if (id == id_of_pe(&job.pes[pe]))
            return &job.pes[pe];
    return NULL;
}
