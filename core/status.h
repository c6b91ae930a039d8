/* How a job or a tool ends. */
#pragma once

enum exit_status { STATUS_REFUSED = 2, STATUS_FINDING = 70, STATUS_TIMEOUT = 124 };

struct outcome {
    int status;
    int signal; /* when not 0, the process is to die by it */
};
