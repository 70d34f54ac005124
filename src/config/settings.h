/* The extension's settings. */
#ifndef IDXADVISE_CONFIG_SETTINGS_H
#define IDXADVISE_CONFIG_SETTINGS_H

#include "compat.h"

#define LIBRARY_NAME "pg_idxadvise"

extern bool setting_enabled;
extern int setting_min_rows;
extern bool setting_keep_values;
extern int setting_store_size; /* kB */
extern char *setting_tenant_schemas;

extern void settings_define(void (*tenants_changed)(void));
extern int64 evidence_horizon(void);
extern int64 unused_after(void);

#endif
