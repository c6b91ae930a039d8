/* What the calling PE starts with. It may write to all of it. */
#pragma once

char **environment_arguments(int *count);
char **environment_variables(void);
