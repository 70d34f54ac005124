/* Shows how far an index build has come: a bar on a terminal, and elsewhere a line per phase. */
#include "cli/client.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/apply/progress.h"
#include "cli/common/messages.h"

#define BAR_WIDTH 20
#define DEFAULT_COLUMNS 80

/* Each phase counts in its own unit, and leaves the counts of earlier phases behind. */
#define PROGRESS_SQL                                                                               \
	"SELECT phase, nullif(current_locker_pid, 0) AS locker, CASE"                                  \
	"   WHEN phase LIKE 'waiting%' THEN lockers_done::float8 / nullif(lockers_total, 0)"           \
	"   WHEN phase LIKE '%loading tuples%' THEN tuples_done::float8 / nullif(tuples_total, 0)"     \
	"   WHEN phase NOT LIKE '%sorting%' THEN blocks_done::float8 / nullif(blocks_total, 0)"        \
	" END AS share FROM pg_stat_progress_create_index"                                             \
	" WHERE pid = $1::int4 AND phase IS NOT NULL"

/* Redraws the status line.  A phase that counts nothing gets an empty bar and no percentage. */
static void
draw_bar(const char *phase, Row state)
{
	double share = Min(number_of(state, "share"), 1);
	struct winsize window = {0};
	StringInfoData line;

	initStringInfo(&line);
	appendStringInfoString(&line, "  [");
	for (int i = 0; i < BAR_WIDTH; i++)
		appendStringInfoChar(&line, i < (int) (share * BAR_WIDTH) ? '#' : '.');
	if (has(state, "share"))
		appendStringInfo(&line, "] %3.0f%% %s", 100 * share, phase);
	else
		appendStringInfo(&line, "]      %s", phase);

	/* A line that wraps cannot be redrawn. */
	ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
	line.data[Min(line.len, (window.ws_col > 0 ? window.ws_col : DEFAULT_COLUMNS) - 1)] = '\0';
	status_show(line.data);
	pfree(line.data);
}

/* A Ticker, for a Progress.  The build goes on even if this fails. */
void
progress_show(void *argument)
{
	Progress *progress = argument;
	PGresult *result = execute(progress->monitor, PROGRESS_SQL, 1, &progress->pid);

	foreach_row (state, result)
	{
		const char *name = text_of(state, "phase");
		bool waits = has(state, "locker") && strncmp(name, "waiting", strlen("waiting")) == 0;
		char *phase =
			waits ? psprintf("waiting for the transaction of process %s", text_of(state, "locker"))
				  : pg_strdup(name);

		if (is_terminal(stderr))
			draw_bar(phase, state);
		else if (progress->last_phase == NULL || strcmp(phase, progress->last_phase) != 0)
			say("  %s", phase);
		free((void *) progress->last_phase);
		progress->last_phase = phase;
	}
	PQclear(result);
}
