/*
 * Describes this server's place in its cluster, and finds the gaps in a set of nodes.
 *
 * Each node counts its own scans, so an index is unused only if all of them say so.
 * Shared memory is read directly, since the views hide most of it from most roles.
 */
#include "drops/nodes.h"

#include "access/xlog.h"
#include "miscadmin.h"
#include "postmaster/postmaster.h"
#include "replication/slot.h"
#include "replication/walreceiver.h"
#include "replication/walsender.h"
#include "replication/walsender_private.h"
#include "utils/timestamp.h"

#include "config/settings.h"

/* How far apart the two ends of one connection may have started, each by its own clock. */
#define LINK_TOLERANCE (5 * USECS_PER_SEC)

static const PgBackendStatus *
status_of(int pid)
{
	for (int i = 1; pid != 0 && i <= pgstat_fetch_stat_numbackends(); i++)
	{
		const PgBackendStatus *status = &pgstat_get_local_beentry_by_index(i)->backendStatus;

		if (status->st_procpid == pid)
			return status;
	}
	return NULL;
}

static Link *
read_upstream(void)
{
	NameData slot;

	SpinLockAcquire(&WalRcv->mutex);

	int pid = WalRcv->walRcvState == WALRCV_STREAMING ? WalRcv->pid : 0;
	int port = WalRcv->sender_port;
	bool temporary = WalRcv->is_temp_slot;

	memcpy(&slot, WalRcv->slotname, sizeof(slot));
	SpinLockRelease(&WalRcv->mutex);

	const PgBackendStatus *receiver = status_of(pid);

	if (receiver == NULL)
		return NULL;

	Link *link = palloc(sizeof(Link));

	*link = (Link){.name = "",
				   .slot = temporary ? "" : pstrdup(NameStr(slot)),
				   .port = port,
				   .connected = receiver->st_proc_start_timestamp};
	return link;
}

/* A copy of each lasting replication slot. */
static List *
read_slots(void)
{
	List *slots = NIL;

	LWLockAcquire(ReplicationSlotControlLock, LW_SHARED);
	for (int i = 0; i < max_replication_slots; i++)
	{
		ReplicationSlot *shared = &ReplicationSlotCtl->replication_slots[i];
		ReplicationSlot *slot = palloc(sizeof(ReplicationSlot));

		SpinLockAcquire(&shared->mutex);
		*slot = *shared;
		SpinLockRelease(&shared->mutex);
		if (slot->in_use && slot->data.persistency == RS_PERSISTENT)
			slots = lappend(slots, slot);
	}
	LWLockRelease(ReplicationSlotControlLock);
	return slots;
}

static Link *
link_of(int pid, const PgBackendStatus *status, const List *slots)
{
	Link *link = palloc(sizeof(Link));

	*link = (Link){.name = status != NULL ? pstrdup(status->st_appname) : "",
				   .slot = "",
				   .port = PostPortNumber,
				   .connected = status ? status->st_proc_start_timestamp : GetCurrentTimestamp()};
	foreach_ptr (ReplicationSlot, slot, slots)
		if (slot_active_pid(slot) == pid)
			link->slot = NameStr(slot->data.name);
	return link;
}

/*
 * Logical replication connects to a database, and its subscribers have their own
 * indexes.  A backup or an archiver of WAL reports what it wrote, but replays nothing.
 *
 * A standby without a slot leaves only one trace when it stops: its sender's entry,
 * which keeps the time of the last reply until another sender takes it over.  One
 * that fails to start streaming, as when its slot is missing, leaves an entry that never
 * got further.  So does a subscriber's first copy of a table.  A lag of -1 tells those
 * from the entries that were never taken.
 */
static void
read_downstream(ClusterNode *node)
{
	TimestampTz lately = GetCurrentTimestamp() - Max(unused_after(), USECS_PER_DAY);
	List *slots = read_slots();
	int departed = 0;
	bool refused = false;

	for (int i = 0; i < max_wal_senders; i++)
	{
		WalSnd *shared = &WalSndCtl->walsnds[i];

		SpinLockAcquire(&shared->mutex);

		WalSnd sender = *shared;

		SpinLockRelease(&shared->mutex);

		const PgBackendStatus *status = status_of(sender.pid);
		bool replays = sender.apply != InvalidXLogRecPtr;

		if (sender.pid == 0)
		{
			departed += replays && sender.replyTime > lately;
			refused |= sender.state == WALSNDSTATE_STARTUP && sender.sentPtr == InvalidXLogRecPtr &&
					   sender.write == InvalidXLogRecPtr && sender.writeLag == -1;
		}
		else if (sender.state != WALSNDSTATE_BACKUP &&
				 (replays || sender.write == InvalidXLogRecPtr) &&
				 (status == NULL || !OidIsValid(status->st_databaseid)))
			node->downstream = lappend(node->downstream, link_of(sender.pid, status, slots));
	}
	foreach_ptr (const ReplicationSlot, slot, slots)
	{
		refused &= SlotIsPhysical(slot);
		departed -= slot_active_pid(slot) == 0;
		if (slot_active_pid(slot) == 0 && SlotIsPhysical(slot))
			node->absent = lappend(node->absent, psprintf("replication slot \"%s\" is inactive",
														  NameStr(slot->data.name)));
	}
	if (departed > 0)
		node->absent = lappend(node->absent, pstrdup("a replica has disconnected"));
	if (refused)
		node->absent =
			lappend(node->absent, pstrdup("a replication client left without streaming"));
}

ClusterNode *
node_here(void)
{
	ClusterNode *node = palloc(sizeof(ClusterNode));

	*node = (ClusterNode){.name = "this server",
						  .database =
							  psprintf(UINT64_FORMAT "/%u", GetSystemIdentifier(), MyDatabaseId),
						  .process = psprintf(INT64_FORMAT "/%d", PgStartTime, PostPortNumber),
						  .is_standby = RecoveryInProgress(),
						  .started = PgStartTime,
						  .upstream = read_upstream()};
	read_downstream(node);
	return node;
}

/* Could the two be in one cluster?  A standby that was promoted has gone its own way. */
bool
node_follows(const ClusterNode *node, const ClusterNode *here)
{
	return strcmp(node->database, here->database) == 0 && (node->is_standby || here->is_standby);
}

/*
 * Takes the standby at the other end of the link out of the list, or returns false.
 *
 * The two ends share no identifier.  Merely counting them would let a standby pass
 * for the one that it streams from, so all that both ends know must agree.
 */
static bool
take_standby(List **standbys, const ClusterNode *sender, const Link *link)
{
	ListCell *cell;

	foreach (cell, *standbys)
	{
		const ClusterNode *standby = lfirst(cell);
		const Link *end = standby->upstream;

		if (standby != sender && end != NULL && end->port == link->port &&
			strcmp(end->slot, link->slot) == 0 &&
			end->connected > link->connected - LINK_TOLERANCE &&
			end->connected < link->connected + LINK_TOLERANCE)
		{
			*standbys = list_delete_cell(*standbys, cell);
			return true;
		}
	}
	return false;
}

static List *
gaps_around(const ClusterNode *node, List **unmatched)
{
	List *gaps = NIL;

	foreach_ptr (const Link, link, node->downstream)
		if (!take_standby(unmatched, node, link))
			gaps = lappend(gaps,
						   psprintf("standby \"%s\" of %s was not asked", link->name, node->name));
	foreach_ptr (const char, text, node->absent)
		gaps = lappend(gaps, psprintf("a standby of %s may be stopped: %s", node->name, text));
	if (node->is_standby && node->started > GetCurrentTimestamp() - unused_after())
		gaps = lappend(gaps, psprintf("%s is a standby that has been up only since %s", node->name,
									  timestamptz_to_str(node->started)));
	return gaps;
}

static bool
has_process(const List *nodes, const ClusterNode *node)
{
	foreach_ptr (const ClusterNode, each, nodes)
		if (strcmp(each->process, node->process) == 0)
			return true;
	return false;
}

/*
 * A phrase for each reason to doubt that these nodes, of which this server is the
 * first, have seen all of the cluster's scans.
 */
List *
nodes_unaccounted_for(List *nodes)
{
	const ClusterNode *here = linitial(nodes);
	List *cluster = list_make1(linitial(nodes));
	List *gaps = NIL;
	bool has_primary = false;
	ListCell *cell;

	for_each_from (cell, nodes, 1)
	{
		ClusterNode *node = lfirst(cell);

		if (has_process(cluster, node) && strcmp(node->database, here->database) == 0)
			gaps = lappend(gaps, psprintf("%s is a server that was already asked", node->name));
		else if (!node_follows(node, here))
			gaps = lappend(gaps, psprintf("%s is not a standby of this database", node->name));
		else
			cluster = lappend(cluster, node);
	}

	List *unmatched = list_copy(cluster);

	foreach_ptr (const ClusterNode, each, cluster)
	{
		has_primary |= !each->is_standby;
		gaps = list_concat(gaps, gaps_around(each, &unmatched));
	}
	if (!has_primary)
		gaps = lcons(pstrdup("this server is a standby, and its primary was not asked"), gaps);
	return gaps;
}
