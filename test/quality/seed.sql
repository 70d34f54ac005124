-- Makes the tables of :seed and judges its workloads.  Prints a line for each
-- finding: the seed, the workload, a measure, an amount and what it is about.

CALL make_tables(:seed);
VACUUM (FREEZE, ANALYZE) events, accounts, notes;

SELECT format('SELECT %1$s, %2$s, * FROM judge_workload(%1$s * 100 + %2$s)', :seed, workload)
FROM generate_series(1, 8) workload \gexec
