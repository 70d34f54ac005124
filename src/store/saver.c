/*
 * Loads the saved evidence, then saves it every minute and at shutdown.
 *
 * The worker connects to no database, where it would block DROP DATABASE.  It
 * is not restarted: a watched connection that misses it asks for another.
 */
#include "store/saver.h"

#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "storage/latch.h"
#include "utils/guc.h"
#include "utils/timestamp.h"

#include "base/scratch.h"
#include "config/settings.h"
#include "store/file.h"
#include "store/segment.h"
#include "store/store.h"

#define SAVE_EVERY_MS (60 * 1000L)

/* At shutdown, connections get this long to hand in what they have counted. */
#define LAST_FLUSH_MS 5000
#define POLL_MS 10

/* A worker that has not reported by then is shown as missing, and later asked for again. */
#define START_MS 3000
#define ASK_AGAIN_MS (60 * 1000)

static bool
asked_within(int milliseconds)
{
	return pg_atomic_read_u32(&segment->saver_state) == SAVER_ASKED_FOR &&
		   !TimestampDifferenceExceeds((TimestampTz) pg_atomic_read_u64(&segment->saver_asked_at),
									   GetCurrentTimestamp(), milliseconds);
}

/* Does nothing if the worker is there or on its way.  Should two start, the second exits. */
void
saver_start(void)
{
	uint32 state = pg_atomic_read_u32(&segment->saver_state);

	if (!IsUnderPostmaster || state >= SAVER_RUNNING || asked_within(ASK_AGAIN_MS))
		return;
	pg_atomic_write_u64(&segment->saver_asked_at, GetCurrentTimestamp());
	if (!pg_atomic_compare_exchange_u32(&segment->saver_state, &state, SAVER_ASKED_FOR))
		return;

	BackgroundWorker worker = {.bgw_name = LIBRARY_NAME " saver",
							   .bgw_type = LIBRARY_NAME " saver",
							   .bgw_flags = BGWORKER_SHMEM_ACCESS,
							   .bgw_start_time = BgWorkerStart_ConsistentState,
							   .bgw_restart_time = BGW_NEVER_RESTART,
							   .bgw_library_name = LIBRARY_NAME,
							   .bgw_function_name = "idx_advice_saver_main"};

	state = SAVER_ASKED_FOR;
	if (!RegisterDynamicBackgroundWorker(&worker, NULL))
		pg_atomic_compare_exchange_u32(&segment->saver_state, &state, SAVER_NO_SLOT);
}

/* For idx_advice_info.  Waits briefly for a worker that has just been asked for. */
const char *
saver_status(void)
{
	while (asked_within(START_MS))
	{
		CHECK_FOR_INTERRUPTS();
		pg_usleep(POLL_MS * 1000L);
	}
	switch (pg_atomic_read_u32(&segment->saver_state))
	{
		case SAVER_RUNNING:
			return "on";
		case SAVER_FAILING:
			return "failing: see the server log";
		case SAVER_NO_SLOT:
			return "off: no worker slot is free; raise max_worker_processes";
		default:
			return "off: the worker has not started; see the server log";
	}
}

static void
on_saver_exit(int code, Datum unused)
{
	segment->saver_latch = NULL;
	pg_atomic_write_u32(&segment->saver_state, SAVER_ABSENT);
}

static void
sleep_for(long milliseconds)
{
	(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, milliseconds,
					 PG_WAIT_EXTENSION);
	ResetLatch(MyLatch);
	CHECK_FOR_INTERRUPTS();
	if (ConfigReloadPending)
	{
		ConfigReloadPending = false;
		ProcessConfigFile(PGC_SIGHUP);
	}
}

/* Turning keep_values off changes what the file may hold, though not the store. */
static void
save_changes(void)
{
	static uint64 saved = 0;
	uint64 changes = 2 * store_changes() + !setting_keep_values;

	if (changes == saved)
		return;

	/* A failed save leaves its message behind, which must not add up minute after minute. */
	Scratch scratch = scratch_begin();
	bool done = file_save();

	scratch_end(scratch);
	pg_atomic_write_u32(&segment->saver_state, done ? SAVER_RUNNING : SAVER_FAILING);
	if (done)
		saved = changes;
}

void
idx_advice_saver_main(Datum unused)
{
	pqsignal(SIGTERM, SignalHandlerForShutdownRequest);
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	BackgroundWorkerUnblockSignals();
	segment_require();
	if (pg_atomic_exchange_u32(&segment->saver_state, SAVER_RUNNING) >= SAVER_RUNNING)
		return;
	before_shmem_exit(on_saver_exit, 0);
	segment->saver_latch = MyLatch;
	file_load();
	while (!ShutdownRequestPending)
	{
		save_changes();
		if (!ShutdownRequestPending)
			sleep_for(SAVE_EVERY_MS);
	}
	for (int waited = 0; waited < LAST_FLUSH_MS && segment_connections(InvalidOid) > 0;
		 waited += POLL_MS)
		sleep_for(POLL_MS);
	save_changes();
}
