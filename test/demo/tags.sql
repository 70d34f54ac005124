-- The second incident, after GitLab's container registry.  Tags lie in 64 hash
-- partitions, and their index ends at the manifest, so finding one by name reads
-- all of that manifest's tags.  The data is synthetic.

CREATE TABLE tags (
    top_level_namespace_id bigint NOT NULL,
    repository_id bigint NOT NULL,
    id bigint GENERATED ALWAYS AS IDENTITY,
    manifest_id bigint NOT NULL,
    name text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
) PARTITION BY HASH (top_level_namespace_id);

CREATE SCHEMA partitions;
DO $$
BEGIN
    FOR part IN 0..63 LOOP
        EXECUTE format('CREATE TABLE partitions.tags_%1$s PARTITION OF tags '
                       'FOR VALUES WITH (MODULUS 64, REMAINDER %1$s)', part);
    END LOOP;
END $$;

-- Most manifests have a few tags.
INSERT INTO tags (top_level_namespace_id, repository_id, manifest_id, name)
SELECT manifest / 50, manifest / 10, manifest, format('1.%s.%s', manifest % 10, patch)
FROM generate_series(100, 25099) manifest, generate_series(0, 5) patch;

-- One repository's pipelines tag the same few manifests on every run.
INSERT INTO tags (top_level_namespace_id, repository_id, manifest_id, name)
SELECT 1, 7, run % 6 + 70, 'pipeline-' || run
FROM generate_series(1, 150000) run;

ALTER TABLE tags ADD PRIMARY KEY (top_level_namespace_id, repository_id, id);
CREATE INDEX tags_by_manifest ON tags (top_level_namespace_id, repository_id, manifest_id);

\set tags_lookup 'SELECT * FROM tags\nWHERE top_level_namespace_id = 1 AND repository_id = 7\n  AND manifest_id = 72 AND name = ''pipeline-90002'''
