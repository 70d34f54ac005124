-- Adds the tenants from :first to :tenants, has all of them run the statements, and times the advice.

CALL add_tenants(:first, :tenants);
\connect
\o /dev/null
SELECT idx_advice_reset();
SELECT format('SET search_path = tenant%s; %s', tenant, (SELECT string_agg(sql, '; ') FROM statements))
FROM generate_series(1, :tenants) tenant \gexec
\o
\connect
INSERT INTO timings (tenants, records, evictions)
SELECT :tenants, (SELECT count(*) FROM jsonb_path_query(idx_advice_export(), '$.records[*].statement')), evictions
FROM idx_advice_info;
\connect
CALL time_advice(:tenants);
\connect
CALL time_advice(:tenants);
\connect
CALL time_advice(:tenants);
