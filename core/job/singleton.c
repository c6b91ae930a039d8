#include "core/job/singleton.h"

#include "core/job/job.h"

bool (*singleton_starter)(void);

bool thread_has_pe(void)
{
    return this_thread || (singleton_starter && singleton_starter());
}
