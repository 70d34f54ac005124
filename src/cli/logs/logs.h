/* Reads logs of any format into a workload, and sums up what became of their entries. */
#ifndef IDXADVISE_CLI_LOGS_LOGS_H
#define IDXADVISE_CLI_LOGS_LOGS_H

#include "cli/logs/workload.h"

extern char *log_read(int descriptor, LoggedWorkload *workload);
extern char *logs_summary(const LoggedWorkload *workload);

#endif
