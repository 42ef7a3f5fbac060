-- What each namespace's Hindsight bank should hold, and how far it has got
-- depends: 0005_uploads

-- migrate: apply

-- Changes up to `planned_clock`, a reading of the memory clock, are in `hindsight_documents`.
-- Until `doubted_until`, a write whose answer never came may still land in the bank.
CREATE TABLE hindsight_banks (
    namespace text PRIMARY KEY,
    bank text NOT NULL,
    planned_clock bigint NOT NULL DEFAULT 0,
    doubted_until timestamptz NOT NULL DEFAULT 'epoch',
    compared_at timestamptz NOT NULL DEFAULT 'epoch'
);
CALL isolate_by_namespace('hindsight_banks');

-- `serial` is the version that belongs in the bank until `ends_at`, or null if none does.
CREATE TABLE hindsight_documents (
    namespace text NOT NULL,
    memory_id text COLLATE "C" NOT NULL,
    serial bigint,
    ends_at timestamptz,
    is_settled boolean NOT NULL DEFAULT false,
    refusals integer NOT NULL DEFAULT 0,
    PRIMARY KEY (namespace, memory_id)
);
CREATE INDEX hindsight_documents_unsettled
    ON hindsight_documents (namespace, refusals, serial NULLS FIRST) WHERE NOT is_settled;
CREATE INDEX hindsight_documents_by_end ON hindsight_documents (namespace, ends_at)
    WHERE ends_at IS NOT NULL;
CALL isolate_by_namespace('hindsight_documents');

-- migrate: rollback
