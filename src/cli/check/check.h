/* The command "check", which fails a test suite that lacks an index. */
#ifndef IDXADVISE_CLI_CHECK_CHECK_H
#define IDXADVISE_CLI_CHECK_CHECK_H

extern int check_run(const Options *options);

#endif
