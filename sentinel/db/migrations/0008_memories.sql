-- A memory's title, start, withdrawal and audience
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

-- migrate: rollback
