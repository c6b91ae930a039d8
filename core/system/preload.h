/* What the launcher adds to LD_PRELOAD, and what it and those libraries tell each other. */
#pragma once

/* In lib/shmemu. It follows the user's own entries and the sentry, and all that follows it is the
 * launcher's. */
#define TAKEOVER_LIBRARY "libshmemu_takeover.so"

/* In lib. Each file there stands in for the library of another MPI that has its name. */
#define STAND_IN_FOLDER "shmemu/abi"
#define STAND_IN_PATTERN "lib*.so.*"

/* In lib/shmemu. It goes into every process of a wrapper. One that may be the program it replaces
 * with the launcher, whose arguments are then this flag, the file and the whole of argv. */
#define SENTRY_LIBRARY "libshmemu_sentry.so"
#define JUDGE_FLAG "--judge-for-sentry"

/* Set for one exec: the process is to run as it is; it ran under valgrind. */
#define JUDGED_VARIABLE "SHMEMU_JUDGED"
#define IN_VALGRIND_VARIABLE "SHMEMU_IN_VALGRIND"

/* Set for one exec, for a Python that may be a mere helper: the terms on which it joins a job, and
 * the file to run if it does not. */
#define PATIENCE_VARIABLE "SHMEMU_TENTATIVE_PATIENCE"
#define IDENTITY_VARIABLE "SHMEMU_TENTATIVE_IDENTITY"
#define ALONE_VARIABLE "SHMEMU_TENTATIVE_FILE"

/* Set for what a Python PE starts before it has asked for MPI, unless that can join the others'. */
#define UNJOINED_VARIABLE "SHMEMU_UNJOINED"

/* The user's: the names of executables to take over whatever they look like, apart by commas. */
#define NAMES_VARIABLE "SHMEMU_TAKEOVER"

/* An MPI that is linked statically shows no sentry its name. These make it fail as it starts, and
 * print their value. */
#define TRIPWIRE_VARIABLES "PMI_PORT", "OMPI_MCA_pml"
#define TRIPWIRE_TEXT "shmemu_cannot_run_a_static_MPI__rebuild_with_its_mpicc"
#define TRIPWIRE_SETTINGS "PMI_PORT=" TRIPWIRE_TEXT, "OMPI_MCA_pml=" TRIPWIRE_TEXT
