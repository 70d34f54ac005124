/*
 * The formats that a log can have.  For each, one function says whether a line shows that a file
 * has it, and another reads the file to its end.
 */
#ifndef IDXADVISE_CLI_LOGS_FORMATS_H
#define IDXADVISE_CLI_LOGS_FORMATS_H

#include "cli/logs/lines.h"
#include "cli/logs/workload.h"

extern bool stderr_starts(Span line);
extern void stderr_read(LineReader *lines, LoggedWorkload *workload);

extern bool csvlog_starts(Span line);
extern void csvlog_read(LineReader *lines, LoggedWorkload *workload);

extern bool jsonlog_starts(Span line);
extern void jsonlog_read(LineReader *lines, LoggedWorkload *workload);

extern bool pasted_starts(Span line);
extern void pasted_read(LineReader *lines, LoggedWorkload *workload);

#endif
