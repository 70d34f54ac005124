/* Reads the command line. */
#ifndef IDXADVISE_CLI_OPTIONS_H
#define IDXADVISE_CLI_OPTIONS_H

extern Options options_parse(int argc, char **argv);

#endif
