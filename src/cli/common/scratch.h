/* The memory that the code shared with the server takes in the client. */
#ifndef IDXADVISE_CLI_COMMON_SCRATCH_H
#define IDXADVISE_CLI_COMMON_SCRATCH_H

extern void scratch_reset(void);

#endif
