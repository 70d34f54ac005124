/* For "make coverage": a signal handler must leave by _exit(), which writes no line counts. */
#include <unistd.h>

extern void __gcov_dump(void);

#define _exit(status) (__gcov_dump(), _exit(status))
