/* The servers of a cluster, and which of them were not asked for their scans. */
#ifndef IDXADVISE_DROPS_NODES_H
#define IDXADVISE_DROPS_NODES_H

#include "compat.h"

#include "nodes/pg_list.h"

/* One end of a connection for physical replication. */
typedef struct Link
{
	const char *name; /* the standby's application_name, at the sending end */
	const char *slot; /* empty without one */
	int port;         /* of the sender */
	TimestampTz connected;
} Link;

typedef struct ClusterNode
{
	const char *name;     /* for messages */
	const char *database; /* the same on a primary and its standbys, and nowhere else */
	const char *process;  /* the same only for one running server */
	bool is_standby;
	TimestampTz started;
	Link *upstream;   /* NULL unless it is streaming */
	List *downstream; /* a Link for each standby that streams from it */
	List *absent;     /* a phrase for each sign of a standby that does not */
} ClusterNode;

extern ClusterNode *node_here(void);
extern bool node_follows(const ClusterNode *node, const ClusterNode *here);
extern List *nodes_unaccounted_for(List *nodes);

#endif
