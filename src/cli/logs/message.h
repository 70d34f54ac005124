/* One message of a server's log, in whichever format, and what it says of the workload. */
#ifndef IDXADVISE_CLI_LOGS_MESSAGE_H
#define IDXADVISE_CLI_LOGS_MESSAGE_H

#include "cli/logs/workload.h"

/* The buffers serve one message after another.  What the log does not tell is empty. */
typedef struct LogMessage
{
	StringInfoData severity;
	StringInfoData database;
	StringInfoData role;
	StringInfoData pid;
	StringInfoData text;
	StringInfoData detail;
	bool maybe_cut; /* the file ended inside its last line */
} LogMessage;

extern LogMessage message_create(void);
extern void message_take(LoggedWorkload *workload, LogMessage *message);
extern void message_free(LogMessage *message);

#endif
