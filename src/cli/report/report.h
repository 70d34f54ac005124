/* The command "report", which prints the advice. */
#ifndef IDXADVISE_CLI_REPORT_REPORT_H
#define IDXADVISE_CLI_REPORT_REPORT_H

extern int report_run(const Options *options);

#endif
