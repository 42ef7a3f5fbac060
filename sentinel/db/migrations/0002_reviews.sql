-- The review queue, and the tallies behind the overview
-- depends: 0001_core

-- migrate: apply

-- A decision with no matter is a matter of its own in the queue.
ALTER TABLE decisions
    ADD assignee text,
    ADD corrected_risk text,
    ADD queue_matter text COLLATE "C" GENERATED ALWAYS AS (coalesce(matter, id)) STORED;
CREATE INDEX decisions_awaiting ON decisions (namespace, queue_matter, awaiting_since, id)
    WHERE awaiting_since IS NOT NULL;
CREATE INDEX decisions_by_wait ON decisions (namespace, awaiting_since)
    WHERE awaiting_since IS NOT NULL;

-- Reviewers who hold no key, as they last signed in.
CREATE TABLE signed_in_reviewers (
    namespace text NOT NULL,
    name text NOT NULL,
    roles text[] NOT NULL,
    scopes text[] NOT NULL,
    signed_in_at timestamptz NOT NULL,
    PRIMARY KEY (namespace, name)
);
CALL isolate_by_namespace('signed_in_reviewers');

-- The next two tables follow `decisions` by trigger. Both count each set of scopes apart, so that
-- a reader adds up only what they may see. `scope_key` stands for a set too long for an index.
CREATE TABLE tallies (
    namespace text NOT NULL,
    measure text NOT NULL,
    day date NOT NULL,
    label text COLLATE "C" NOT NULL,
    scope_key bytea NOT NULL,
    scopes text[] NOT NULL,
    total bigint NOT NULL,
    PRIMARY KEY (namespace, measure, day, label, scope_key)
) WITH (fillfactor = 70);
CALL isolate_by_namespace('tallies');

-- The open reviews of one matter that are alike in scopes, risk, status and assignee. `first_id`
-- has waited longest, since `since`. `repeats` counts the matter's open reviews of every variant.
CREATE TABLE queue_entries (
    namespace text NOT NULL,
    matter text COLLATE "C" NOT NULL,
    variant bytea NOT NULL,
    scope_key bytea NOT NULL,
    urgency integer NOT NULL,
    review_status text NOT NULL,
    assignee text,
    since timestamptz NOT NULL,
    first_id text COLLATE "C" NOT NULL,
    total integer NOT NULL,
    repeats integer NOT NULL,
    PRIMARY KEY (namespace, matter, variant)
);
CREATE INDEX queue_in_order ON queue_entries (namespace, urgency, since, first_id);
CREATE INDEX queue_by_scopes ON queue_entries (namespace, scope_key, urgency, since, first_id);
CREATE INDEX queue_by_assignee ON queue_entries (namespace, assignee) WHERE assignee IS NOT NULL;
CREATE INDEX queue_by_repeats ON queue_entries (namespace, repeats) WHERE repeats > 1;
CALL isolate_by_namespace('queue_entries');

CREATE FUNCTION urgency_of(risk_level text) RETURNS integer LANGUAGE sql IMMUTABLE AS $$
    SELECT array_position(ARRAY['CRITICAL', 'HIGH', 'MEDIUM', 'LOW', 'UNKNOWN'], risk_level)
$$;

CREATE FUNCTION key_of(anyelement) RETURNS bytea LANGUAGE sql STABLE AS $$
    SELECT sha256(convert_to($1::text, 'UTF8'))
$$;

CREATE FUNCTION variant_of(d decisions) RETURNS bytea LANGUAGE sql STABLE AS $$
    SELECT sha256(convert_to(
        (d.scopes, coalesce(d.corrected_risk, d.risk_level), d.review_status, d.assignee)::text,
        'UTF8'))
$$;

-- What one decision adds to the counts, or with a `sign` of -1 takes away.
CREATE TYPE counted AS (
    sign integer, namespace text, id text COLLATE "C", scopes text[], asked_on date,
    is_assessment boolean, risk_level text, flags text[], verified integer, rejected integer,
    review_status text, matter text COLLATE "C", variant bytea, urgency integer, assignee text,
    since timestamptz
);

CREATE FUNCTION count_of(d decisions, sign integer) RETURNS counted LANGUAGE sql STABLE AS $$
    SELECT ROW(
        sign, d.namespace, d.id, d.scopes, (d.asked_at AT TIME ZONE 'UTC')::date,
        CASE WHEN d.matter IS NOT NULL THEN true
             ELSE d.kind = 'decision' AND d.answer::json ->> 'trial' = 'false' END,
        d.risk_level, d.governance_flags, d.verified_citations, d.rejected_citations,
        d.review_status, d.queue_matter, variant_of(d),
        urgency_of(coalesce(d.corrected_risk, d.risk_level)), d.assignee, d.awaiting_since
    )::counted
$$;

CREATE FUNCTION follow_in_tallies(changes counted[]) RETURNS void LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    emptied tid[];
BEGIN
    WITH moved AS (
        INSERT INTO tallies
        SELECT c.namespace, measure, day, label, key_of(c.scopes), c.scopes, sum(c.sign * amount)
        FROM unnest(changes) AS c, LATERAL (
            SELECT 'open', (c.since AT TIME ZONE 'UTC')::date, '', 1 WHERE c.since IS NOT NULL
            UNION ALL
            SELECT measure, c.asked_on, label, amount FROM (
                VALUES ('risk', c.risk_level, 1),
                       ('citations', 'verified', c.verified),
                       ('citations', 'rejected', c.rejected),
                       ('verdict', c.review_status,
                        (c.review_status IN ('approved', 'corrected', 'rejected'))::integer)
                UNION ALL
                SELECT 'flag', unnest(c.flags), 1
                UNION ALL
                SELECT 'missed', memory_id, 1 FROM decision_memories
                WHERE namespace = c.namespace AND decision_id = c.id AND part = 'missed'
            ) AS asked (measure, label, amount) WHERE c.is_assessment
        ) AS counts (measure, day, label, amount)
        GROUP BY c.namespace, measure, day, label, c.scopes HAVING sum(c.sign * amount) <> 0
        ON CONFLICT ON CONSTRAINT tallies_pkey DO UPDATE SET total = tallies.total + excluded.total
        RETURNING ctid, total
    )
    SELECT array_agg(ctid) INTO emptied FROM moved WHERE total = 0;
    -- A flag is the model's text, so it must go with the last decision that carried it.
    IF emptied IS NOT NULL THEN
        DELETE FROM tallies WHERE ctid = ANY(emptied);
    END IF;
END
$$;

CREATE FUNCTION follow_in_queue(changes counted[]) RETURNS void LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    moved record;
    oldest record;
    open_repeats integer;
BEGIN
    FOR moved IN
        SELECT namespace, matter, variant, scopes, urgency, review_status, assignee,
               sum(sign) AS total, min(sign) > 0 AS only_grew, min(since) AS since,
               (array_agg(id ORDER BY since, id))[1] AS first_id
        FROM unnest(changes) WHERE since IS NOT NULL
        GROUP BY namespace, matter, variant, scopes, urgency, review_status, assignee
    LOOP
        IF moved.only_grew THEN
            SELECT since, first_id INTO oldest FROM queue_entries
            WHERE namespace = moved.namespace AND matter = moved.matter AND variant = moved.variant
            UNION ALL SELECT moved.since, moved.first_id ORDER BY 1, 2 LIMIT 1;
        ELSE
            SELECT awaiting_since AS since, id AS first_id INTO oldest FROM decisions AS d
            WHERE namespace = moved.namespace AND queue_matter = moved.matter
              AND awaiting_since IS NOT NULL AND variant_of(d) = moved.variant
            ORDER BY awaiting_since, id LIMIT 1;
        END IF;
        SELECT coalesce(sum(total), 0) + moved.total INTO open_repeats FROM queue_entries
        WHERE namespace = moved.namespace AND matter = moved.matter;
        IF oldest.first_id IS NULL THEN
            DELETE FROM queue_entries
            WHERE namespace = moved.namespace AND matter = moved.matter AND variant = moved.variant;
        ELSE
            INSERT INTO queue_entries VALUES (
                moved.namespace, moved.matter, moved.variant, key_of(moved.scopes), moved.urgency,
                moved.review_status, moved.assignee, oldest.since, oldest.first_id, moved.total,
                open_repeats)
            ON CONFLICT ON CONSTRAINT queue_entries_pkey DO UPDATE
            SET since = excluded.since, first_id = excluded.first_id, repeats = open_repeats,
                total = queue_entries.total + excluded.total;
        END IF;
        IF open_repeats <> moved.total THEN
            UPDATE queue_entries SET repeats = open_repeats
            WHERE namespace = moved.namespace AND matter = moved.matter AND repeats <> open_repeats;
        END IF;
    END LOOP;
END
$$;

-- Once for each statement: row by row, widening many decisions would rewrite one tally each time.
CREATE FUNCTION follow_decisions() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    changes counted[];
BEGIN
    IF TG_OP = 'INSERT' THEN
        changes := ARRAY(SELECT count_of(added::decisions, 1) FROM added);
    ELSE
        changes := ARRAY(SELECT count_of(added::decisions, 1) FROM added
                         UNION ALL SELECT count_of(removed::decisions, -1) FROM removed);
    END IF;
    IF cardinality(changes) > 0 THEN
        PERFORM follow_in_tallies(changes), follow_in_queue(changes);
    END IF;
    RETURN NULL;
END
$$;

CREATE TRIGGER count_new AFTER INSERT ON decisions REFERENCING NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION follow_decisions();
CREATE TRIGGER count_changed AFTER UPDATE ON decisions
    REFERENCING OLD TABLE AS removed NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION follow_decisions();

-- migrate: rollback
