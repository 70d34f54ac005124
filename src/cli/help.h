/* The text of --help. */
#ifndef IDXADVISE_CLI_HELP_H
#define IDXADVISE_CLI_HELP_H

extern void help_print(const char *command);

#endif
