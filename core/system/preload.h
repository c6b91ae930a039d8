/* What the launcher adds to LD_PRELOAD, and the library takes out again. */
#pragma once

/* In lib/shmemu. It follows the user's own entries, and all that follows it is the launcher's. */
#define TAKEOVER_LIBRARY "libshmemu_takeover.so"

/* In lib. Each file there stands in for the library of another MPI that has its name. */
#define STAND_IN_FOLDER "shmemu/abi"
#define STAND_IN_PATTERN "lib*.so.*"
