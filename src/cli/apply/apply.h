/* The command "apply", which builds the advised indexes. */
#ifndef IDXADVISE_CLI_APPLY_APPLY_H
#define IDXADVISE_CLI_APPLY_APPLY_H

extern int apply_run(const Options *options);

#endif
