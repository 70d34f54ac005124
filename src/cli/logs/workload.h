/* The statements found in logs, each with its count and a few of its executions. */
#ifndef IDXADVISE_CLI_LOGS_WORKLOAD_H
#define IDXADVISE_CLI_LOGS_WORKLOAD_H

#include "cli/common/spans.h"

/* What became of an entry of a log. */
typedef enum EntryFate
{
	ENTRY_USED,
	ENTRY_OTHER_DATABASE,
	ENTRY_OTHER_MESSAGE,
	ENTRY_NO_QUERY,
	ENTRY_STEP,
	ENTRY_CUT,
	ENTRY_NO_STATEMENT,
	ENTRY_AMBIGUOUS,
	ENTRY_BAD_PLAN,
	ENTRY_NOT_UTF8,
	ENTRY_TOO_LONG,
	ENTRY_NO_ROOM,
	ENTRY_FATES
} EntryFate;

/* One execution.  What the log does not tell is empty. */
typedef struct LoggedRun
{
	Span sql; /* can hold several statements */
	Span role;
	Span search_path;
	Span parameters; /* as the server logs them: $1 = 'a', $2 = NULL */
	Span prepare;    /* the PREPARE that an EXECUTE runs */
	Span plan;       /* its text, or the object under "Plan" */
	double ms;
	bool maybe_cut; /* nothing shows that the text is whole */
} LoggedRun;

/* Enough for the connections of most servers.  A session that loses its place has the default. */
#define SESSION_PLACES 4096

/* A session that has set its search path. */
typedef struct LoggedSession
{
	int pid;
	char *search_path;
} LoggedSession;

typedef struct LoggedWorkload
{
	const char *database; /* whose entries are wanted */
	const char *prefix;   /* the host's log_line_prefix */
	bool no_values;

	int64 entries[ENTRY_FATES];
	int64 unplaced; /* of those used, how many named no database */
	int nstatements;
	struct LoggedStatement **statements; /* in the order of their first entries */
	struct logged_hash *by_key;
	size_t bytes;
	LoggedSession sessions[SESSION_PLACES]; /* by the remainder of their PIDs */
	struct KeptRun *last_plan;              /* if the last run was kept, with a plan */
} LoggedWorkload;

extern EntryFate workload_add(LoggedWorkload *workload, const LoggedRun *run);
extern void workload_write(const LoggedWorkload *workload, StringInfo json);
extern void workload_free(LoggedWorkload *workload);

#endif
