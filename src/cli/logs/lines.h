/* A file, compressed with gzip or not, as a stream of lines. */
#ifndef IDXADVISE_CLI_LOGS_LINES_H
#define IDXADVISE_CLI_LOGS_LINES_H

#include <zlib.h>

#include "cli/common/spans.h"

/* The most that one line, or one entry of a log, may take. */
#define MAX_ENTRY_MB 64
#define MAX_ENTRY_BYTES (MAX_ENTRY_MB * 1024 * 1024)

typedef struct LineReader
{
	gzFile file;
	StringInfoData buffer; /* its cursor is at the next line */
	bool drained;
	bool ends_with_cr; /* its lines do, with no LF */
	int64 number;      /* of the line last returned */
	bool unterminated; /* that line had no end, so the file may have been cut */
	char *error;       /* once set, no more lines come */
} LineReader;

extern LineReader lines_open(int descriptor);
extern Span lines_peek(const LineReader *lines);
extern bool lines_next(LineReader *lines, Span *line);
extern void lines_refuse(LineReader *lines, int64 number, const char *problem);
extern bool lines_fit(LineReader *lines, int64 number, const StringInfoData *entry);
extern char *lines_close(LineReader *lines);

#endif
