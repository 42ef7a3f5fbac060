-- A memory's title, start, withdrawal and audience, and where imported memories came from
-- depends: 0007_matters

-- migrate: apply

-- `title` and `starts_at` are as written. `audience` narrows who may read a retained decision.
ALTER TABLE memories
    ADD title text,
    ADD starts_at timestamptz,
    ADD withdrawn_at timestamptz,
    ADD audience text,
    DROP stands_until;

-- When a decision can no longer rest on this version. An unreviewed assessment is replaced
-- whenever its question is asked again, which says nothing against it.
ALTER TABLE memories ADD stands_until timestamptz GENERATED ALWAYS AS (least(
    retracted_at, erased_at, withdrawn_at, expires_at, superseded_from,
    CASE WHEN review_status = 'pending' THEN grounds_end_at ELSE replaced_at END
)) STORED;

CREATE INDEX memories_of_sources ON memories (namespace, serial) WHERE decision_id IS NULL;
CREATE INDEX events_of_lapses ON events (namespace, kind, at)
    WHERE kind IN ('decision.reopened', 'memory.expired');

-- How the next import recognises a memory. Paths, names and text are held only as digests, except
-- for a document's `status` and its `claims` to supersede, which erasure blanks.
CREATE TABLE imported_records (
    namespace text NOT NULL,
    memory_id text COLLATE "C" NOT NULL,
    importer text NOT NULL,
    scopes text[] NOT NULL,
    source_scopes text[] NOT NULL,
    file text COLLATE "C" NOT NULL,
    folders text[] NOT NULL,
    -- Null for a document.
    register text COLLATE "C",
    name text COLLATE "C" NOT NULL,
    text_digest text COLLATE "C" NOT NULL,
    -- Of a document's text below its title, which may be only its file's name.
    body_digest text,
    file_digest text,
    version_label integer[] NOT NULL,
    is_draft boolean NOT NULL,
    status text NOT NULL,
    claims text NOT NULL,
    is_gone boolean NOT NULL,
    withdrawn_version integer,
    PRIMARY KEY (namespace, memory_id)
);
CREATE INDEX imported_records_by_name ON imported_records (namespace, register, name);
CREATE INDEX imported_records_by_text ON imported_records (namespace, text_digest);
CALL isolate_by_namespace('imported_records');

-- With `is_bundle`, `content` holds several files. `document_names` is a JSON object that gives the
-- memory of each document's file, so that a report can stop naming that file.
ALTER TABLE uploads
    ADD is_bundle boolean NOT NULL DEFAULT false,
    ADD writer_roles text[] NOT NULL DEFAULT '{writer}',
    ADD document_names text NOT NULL DEFAULT '{}';

-- migrate: rollback
