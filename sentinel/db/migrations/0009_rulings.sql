-- Rulings: what stands, who may read it, and the clauses that it rests on. No triggers remain.
-- depends: 0008_memories

-- migrate: apply

DROP TRIGGER count_new ON decisions;
DROP TRIGGER count_changed ON decisions;
DROP TRIGGER wording_goes_with_its_matter ON decisions;
DROP FUNCTION follow_decisions, follow_in_queue, follow_in_tallies, count_of, variant_of,
    forget_wording;
DROP TYPE counted;

ALTER TABLE decisions
    -- As logged. `question_key` is null where `matter` is. `copied_from` is the decision whose
    -- ruling gave this one its answer, and `joined_id` the one whose matter it took.
    ADD audience text NOT NULL DEFAULT 'keys',
    ADD asker_scopes text[] NOT NULL DEFAULT '{}',
    ADD question_key text,
    ADD follows text COLLATE "C",
    ADD copied_from text COLLATE "C",
    ADD joined_id text COLLATE "C",
    ADD is_trial boolean NOT NULL DEFAULT false,
    ADD is_silent boolean NOT NULL DEFAULT false,
    -- Other people's decisions that it was shown before this migration, as memory ids.
    ADD withheld text[] NOT NULL DEFAULT '{}',

    -- Where it stands now: see decisions/life_cycle.py.
    ADD standing_outcome text NOT NULL DEFAULT 'undetermined',
    ADD standing_risk text NOT NULL DEFAULT 'UNKNOWN',
    ADD last_verdict text,
    ADD reviewed_at timestamptz,
    ADD ruled_at timestamptz,
    ADD ruling_id text COLLATE "C",
    ADD disclosure text NOT NULL DEFAULT 'whole',
    ADD is_exception boolean NOT NULL DEFAULT false,
    -- The clauses that its verdict set aside, each as "memory version start end".
    ADD overruled text[] NOT NULL DEFAULT '{}';

-- A `ground` row is one span that the decision rests on: see decisions/store/grounds.py.
ALTER TABLE decision_memories
    DROP CONSTRAINT decision_memories_pkey,
    DROP CONSTRAINT decision_memories_part_check,
    ADD CHECK (part IN ('shown', 'cited', 'missed', 'quoted', 'ground')),
    ADD span_start integer NOT NULL DEFAULT 0,
    ADD span_end integer NOT NULL DEFAULT 0,
    ADD watched_until timestamptz,
    ADD moves integer NOT NULL DEFAULT 0,
    ADD is_historic boolean NOT NULL DEFAULT false,
    ADD is_ruling boolean NOT NULL DEFAULT false,
    ADD PRIMARY KEY (namespace, decision_id, part, memory_id, version, span_start, span_end);
DROP INDEX decision_memories_by_memory;
CREATE INDEX decision_memories_by_memory
    ON decision_memories (namespace, memory_id, part, decision_id);
CREATE INDEX decision_memories_of_rulings ON decision_memories (namespace, memory_id, decision_id)
    WHERE is_ruling;

ALTER TABLE model_attempts ADD has_text boolean NOT NULL DEFAULT true;
ALTER TABLE queue_entries DROP repeats;

-- Totals that are ranked. The row whose `scope_key` is empty counts every scope: it only picks
-- candidates, and what the reader may see ranks them.
CREATE TABLE rankings (
    namespace text NOT NULL,
    measure text NOT NULL,
    label text COLLATE "C" NOT NULL,
    scope_key bytea NOT NULL,
    scopes text[] NOT NULL,
    total bigint NOT NULL,
    PRIMARY KEY (namespace, measure, label, scope_key)
);
CREATE INDEX rankings_in_order ON rankings (namespace, measure, scope_key, total);

-- Each decision's flags, and the words of those that await review. A GIN index would not serve:
-- under row-level security, only leakproof operators may use an index.
CREATE TABLE decision_terms (
    namespace text NOT NULL,
    field text NOT NULL,
    term text COLLATE "C" NOT NULL,
    decision_id text COLLATE "C" NOT NULL,
    PRIMARY KEY (namespace, field, term, decision_id)
);

CREATE FUNCTION searchable(d decisions) RETURNS text LANGUAGE sql STABLE AS $$
    SELECT concat_ws(' ', d.answer::json ->> 'question', d.asked_by, d.incident_id, d.id)
$$;

-- What one decision adds to `tallies`, to `rankings` and to `decision_terms`.
CREATE FUNCTION counts_of(d decisions)
RETURNS TABLE (measure text, day date, label text, amount integer)
LANGUAGE plpgsql STABLE ROWS 8 AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT measure || suffix, date_trunc(unit, at AT TIME ZONE 'UTC')::date, label, amount FROM (
        VALUES ('open', d.awaiting_since, '', 1),
               ('verdict', d.reviewed_at, d.last_verdict, 1),
               ('risk', d.asked_at, d.standing_risk, 1),
               ('outcome', d.asked_at, d.standing_outcome, 1),
               ('citations', d.asked_at, 'verified', d.verified_citations),
               ('citations', d.asked_at, 'rejected', d.rejected_citations)
        UNION ALL
        SELECT 'flag', d.asked_at, unnest(d.governance_flags), 1
        UNION ALL
        SELECT 'missed', d.asked_at, memory_id COLLATE "default", 1 FROM decision_memories
        WHERE namespace = d.namespace AND decision_id = d.id AND part = 'missed'
    ) AS counts (measure, at, label, amount),
    (VALUES ('day', ''), ('month', ' by month')) AS periods (unit, suffix)
    WHERE at IS NOT NULL AND amount > 0 AND (unit = 'day' OR measure NOT IN ('open', 'risk'))
      AND (measure = 'open' OR (d.kind = 'decision' AND NOT d.is_trial));
END
$$;

CREATE FUNCTION rankings_of(d decisions)
RETURNS TABLE (measure text, label text, scope_key bytea, scopes text[])
LANGUAGE plpgsql STABLE ROWS 8 AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT * FROM (
        SELECT 'open', d.queue_matter COLLATE "default" WHERE d.awaiting_since IS NOT NULL
        UNION ALL
        SELECT 'silent', d.matter WHERE d.is_silent AND d.matter IS NOT NULL
        UNION ALL
        SELECT 'overruled', unnest(d.overruled)
    ) AS ranked, (VALUES (key_of(d.scopes), d.scopes), (''::bytea, '{}'::text[])) AS readers;
END
$$;

CREATE FUNCTION terms_of(d decisions)
RETURNS TABLE (field text, term text)
LANGUAGE plpgsql STABLE ROWS 8 AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT 'flag', unnest(d.governance_flags)
    UNION
    SELECT 'word', left(word, 40)
    FROM regexp_split_to_table(
        CASE WHEN d.awaiting_since IS NOT NULL THEN lower(searchable(d) COLLATE "default") END,
        '[^a-z0-9]+') AS word
    WHERE word <> '';
END
$$;

-- The rest brings stored rows up to date. Row-level security would hide them all.
ALTER TABLE decisions NO FORCE ROW LEVEL SECURITY;
ALTER TABLE decision_memories NO FORCE ROW LEVEL SECURITY;
ALTER TABLE decision_wordings NO FORCE ROW LEVEL SECURITY;
ALTER TABLE model_attempts NO FORCE ROW LEVEL SECURITY;
ALTER TABLE reviews NO FORCE ROW LEVEL SECURITY;
ALTER TABLE memories NO FORCE ROW LEVEL SECURITY;
ALTER TABLE events NO FORCE ROW LEVEL SECURITY;
ALTER TABLE credentials NO FORCE ROW LEVEL SECURITY;
ALTER TABLE tallies NO FORCE ROW LEVEL SECURITY;
ALTER TABLE queue_entries NO FORCE ROW LEVEL SECURITY;

UPDATE model_attempts SET has_text = false WHERE json_array_length(attempt::json -> 'messages') = 0;

CREATE TEMPORARY TABLE asked AS
SELECT d.namespace, d.id, a ->> 'engine' AS engine, (a ->> 'trial')::boolean AS is_trial,
       coalesce(a #>> '{options,as_of}', a #>> '{options,known_at}') IS NOT NULL AS is_past,
       a #> '{options,scopes}' AS narrowed, a -> 'citations' AS citations,
       a -> 'rejected_citations' AS rejected,
       NOT EXISTS (
           SELECT FROM jsonb_array_elements(a -> 'citations') AS cited,
                       jsonb_array_elements(a -> 'history') AS entry
           WHERE entry -> 'id' = cited -> 'memory_id' AND entry ->> 'category' = 'policy'
       ) AS is_silent
FROM decisions AS d, LATERAL (SELECT d.answer::jsonb AS a OFFSET 0) AS parsed;
ALTER TABLE asked ADD PRIMARY KEY (namespace, id);
ANALYZE asked;

CREATE TEMPORARY TABLE verdicts AS
SELECT DISTINCT ON (namespace, subject) namespace, subject COLLATE "C" AS id, number, at,
       detail::json ->> 'status' AS status,
       max(at) FILTER (WHERE detail::json ->> 'status' <> 'rejected')
           OVER (PARTITION BY namespace, subject) AS ruled_at
FROM events WHERE kind = 'decision.reviewed' ORDER BY namespace, subject, number DESC;

UPDATE decisions AS d SET
    audience = CASE WHEN asked_via IS NULL THEN 'keys'
                    ELSE format('%s:%s:%s', char_length(asked_via), asked_via, asked_by) END,
    -- An asker's named scopes were those logged, unless it held them all.
    asker_scopes = ARRAY(
        SELECT scope FROM jsonb_array_elements_text(CASE
            WHEN jsonb_typeof(narrowed) = 'array' THEN narrowed
            WHEN asked_via IS NULL AND (asked_by = 'operator' OR EXISTS (
                SELECT FROM credentials
                WHERE namespace = d.namespace AND kind = 'key' AND name = asked_by
                  AND ('admin' = ANY(roles) OR '*' = ANY(credentials.scopes)))) THEN '[]'
            ELSE logged.detail::jsonb -> 'scopes' END) AS scope
        WHERE scope <> '*' GROUP BY scope ORDER BY scope COLLATE "C"),
    question_key = CASE WHEN matter IS NOT NULL THEN coalesce(wording, matter) END,
    joined_id = logged.detail::json ->> 'joined',
    is_trial = asked.is_trial,
    is_silent = asked.is_silent,
    standing_risk = CASE WHEN verdicts.status = 'rejected' THEN 'UNKNOWN'
                         ELSE coalesce(corrected_risk, risk_level) END,
    last_verdict = verdicts.status,
    reviewed_at = verdicts.at,
    ruled_at = verdicts.ruled_at,
    overruled = ARRAY(
        SELECT DISTINCT concat_ws(' ', c ->> 'memory_id', c ->> 'version', c ->> 'start', c ->> 'end')
        FROM jsonb_array_elements(citations) AS c
        WHERE verdicts.status <> 'approved' AND c ->> 'review_status' IS NULL)
FROM asked
JOIN events AS logged ON logged.namespace = asked.namespace AND logged.kind = 'decision.logged'
                     AND logged.subject = asked.id COLLATE "default"
LEFT JOIN verdicts ON (verdicts.namespace, verdicts.id) = (asked.namespace, asked.id)
LEFT JOIN decision_wordings AS worded
       ON (worded.namespace, worded.decision_id) = (asked.namespace, asked.id)
WHERE (d.namespace, d.id) = (asked.namespace, asked.id);
ALTER TABLE decisions DROP corrected_risk;

-- A decision keeps from its asker what it was shown of other people's. If it may repeat such words,
-- only reviewers read its memory, and so on for the decisions that were shown that in turn.
ALTER TABLE asked ADD repeats_others boolean NOT NULL DEFAULT false;
DO $$
BEGIN
    LOOP
        UPDATE decisions AS d SET withheld = others.ids FROM (
            SELECT own.namespace, own.id, array_agg(DISTINCT seen.memory_id)::text[] AS ids
            FROM decisions AS own
            JOIN decision_memories AS seen
              ON (seen.namespace, seen.decision_id) = (own.namespace, own.id)
            JOIN memories AS m
              ON (m.namespace, m.id, m.version) = (seen.namespace, seen.memory_id, seen.version)
            JOIN decisions AS other ON (other.namespace, other.id) = (m.namespace, m.decision_id)
            JOIN asked ON (asked.namespace, asked.id) = (other.namespace, other.id)
            WHERE repeats_others OR (other.audience <> own.audience
                                     AND (other.audience <> 'keys' OR m.review_status = 'pending'))
            GROUP BY own.namespace, own.id
        ) AS others
        WHERE (d.namespace, d.id) = (others.namespace, others.id) AND withheld <> others.ids;
        UPDATE asked SET repeats_others = true FROM decisions AS d
        WHERE (d.namespace, d.id) = (asked.namespace, asked.id) AND NOT repeats_others
          AND withheld <> '{}' AND (engine = 'model' OR EXISTS (
              SELECT FROM jsonb_array_elements(citations || rejected) AS c
              WHERE c ->> 'memory_id' = ANY(withheld)));
        EXIT WHEN NOT FOUND;
    END LOOP;
END
$$;
UPDATE decisions AS d SET audience = format('0::%s', asked_by) FROM asked
WHERE (d.namespace, d.id) = (asked.namespace, asked.id) AND repeats_others AND audience = 'keys';

UPDATE memories AS m SET audience = CASE WHEN repeats_others THEN 'reviewers' ELSE d.audience END
FROM decisions AS d JOIN asked ON (asked.namespace, asked.id) = (d.namespace, d.id)
WHERE (d.namespace, d.id) = (m.namespace, m.decision_id)
  AND (d.audience <> 'keys' OR m.review_status = 'pending');
-- People no longer share their questions' memories.
UPDATE memories SET retention_key = NULL
WHERE (namespace, id) IN (SELECT namespace, id FROM memories WHERE audience <> 'keys');

-- Repeats that were closed together point at the one that the reviewer read: of those with the
-- fewest scopes, it was closed last.
UPDATE decisions AS d SET
    ruling_id = lead.id, standing_risk = lead.standing_risk, overruled = '{}',
    grounds_end_at = NULL,
    disclosure = CASE WHEN lead.audience IN ('keys', d.audience) THEN 'whole' ELSE 'verdict' END
FROM (
    SELECT own.namespace, own.id, first_value(own.id) OVER (
        PARTITION BY own.namespace, queue_matter, review_revision, review::json ->> 'at',
                     review::json ->> 'by', review::json ->> 'rationale'
        ORDER BY cardinality(scopes), verdicts.number DESC) AS lead_id
    FROM decisions AS own
    JOIN verdicts ON (verdicts.namespace, verdicts.id) = (own.namespace, own.id)
    JOIN reviews ON (reviews.namespace, decision_id, revision)
                  = (own.namespace, own.id, review_revision)
) AS grouped
JOIN decisions AS lead ON (lead.namespace, lead.id) = (grouped.namespace, lead_id)
WHERE (d.namespace, d.id) = (grouped.namespace, grouped.id) AND d.id <> lead.id
  AND (d.review_status, d.last_verdict) = (lead.review_status, lead.last_verdict)
  AND d.scopes @> lead.scopes
  AND (lead.audience IN ('keys', d.audience)
       OR (d.question_key = lead.question_key AND lead.withheld = '{}'));

-- A decision rested on whole memories. It now rests on the spans that it cited, or on all of a
-- memory where its reviewer saw another version or its citation was rejected.
INSERT INTO decision_memories (
    namespace, decision_id, memory_id, version, part, span_start, span_end, ground_version,
    is_historic)
SELECT seen.namespace, seen.decision_id, m.id, m.version, 'ground',
       coalesce((c ->> 'start')::integer, 0), coalesce((c ->> 'end')::integer, 0), m.version,
       (is_past AND m.stands_until <= coalesce(d.reviewed_at, d.asked_at)) IS TRUE
FROM decision_memories AS seen
JOIN asked ON (asked.namespace, asked.id) = (seen.namespace, seen.decision_id)
JOIN decisions AS d ON (d.namespace, d.id) = (asked.namespace, asked.id)
JOIN memories AS m ON (m.namespace, m.id) = (seen.namespace, seen.memory_id)
                  AND m.version = coalesce(seen.ground_version, seen.version)
LEFT JOIN jsonb_array_elements(citations) AS c
       ON c ->> 'memory_id' = m.id AND (c ->> 'version')::integer = m.version
WHERE m.decision_id IS NULL AND (
    seen.ground_version IS NOT NULL
    OR ((least(m.retracted_at, m.erased_at) <= d.reviewed_at) IS NOT TRUE AND CASE part
        WHEN 'cited' THEN is_past
        ELSE rejected @> jsonb_build_array(jsonb_build_object('memory_id', m.id))
             AND (m.stands_until <= d.reviewed_at) IS NOT TRUE END))
ON CONFLICT DO NOTHING;

-- One that cited a decision now rests on that decision's clauses. Oldest first, to pass them on.
DO $$
DECLARE
    citing record;
BEGIN
    FOR citing IN
        SELECT d.namespace, d.id, m.decision_id AS cited_id, coalesce(reviewed_at, asked_at) AS at
        FROM decision_memories AS seen
        JOIN decisions AS d ON (d.namespace, d.id) = (seen.namespace, seen.decision_id)
        JOIN memories AS m
          ON (m.namespace, m.id, m.version) = (seen.namespace, seen.memory_id, seen.version)
        WHERE part = 'cited' AND m.decision_id IS NOT NULL ORDER BY d.namespace, d.id
    LOOP
        INSERT INTO decision_memories (
            namespace, decision_id, memory_id, version, part, span_start, span_end, ground_version)
        SELECT citing.namespace, citing.id, memory_id, ground.version, part, span_start, span_end,
               ground_version
        FROM decision_memories AS ground JOIN memories AS m
          ON (m.namespace, m.id, m.version) = (ground.namespace, memory_id, ground_version)
        WHERE ground.namespace = citing.namespace AND ground.decision_id = citing.cited_id
          AND part = 'ground' AND (stands_until <= citing.at) IS NOT TRUE
        ON CONFLICT DO NOTHING;
    END LOOP;
END
$$;

UPDATE decision_memories SET ground_version = NULL
WHERE part <> 'ground' AND ground_version IS NOT NULL;
UPDATE decision_memories AS ground SET
    is_ruling = (d.last_verdict <> 'rejected') IS TRUE AND d.ruling_id IS NULL,
    watched_until = CASE WHEN NOT is_historic AND m.stands_until > now() THEN m.stands_until END
FROM decisions AS d, memories AS m
WHERE (d.namespace, d.id) = (ground.namespace, ground.decision_id) AND part = 'ground'
  AND (m.namespace, m.id) = (ground.namespace, ground.memory_id) AND m.replaced_at IS NULL;

-- A ruling that rests on no clause ends with its namespace's policy TTL, or else after a year.
UPDATE decisions AS d SET valid_until = least(valid_until, reviewed_at + interval '1 day' * (
    SELECT CASE WHEN settings::jsonb -> 'ttl_days' ? 'policy'
                THEN (settings::jsonb #>> '{ttl_days,policy}')::float ELSE 365 END
    FROM namespaces WHERE name = d.namespace))
WHERE last_verdict IN ('approved', 'corrected') AND ruling_id IS NULL AND NOT EXISTS (
    SELECT FROM decision_memories
    WHERE namespace = d.namespace AND decision_id = d.id AND part = 'ground');
UPDATE decisions AS d SET grounds_end_at = least(
    CASE WHEN grounds_end_at <= now() THEN grounds_end_at END, valid_until, (
    SELECT min(CASE WHEN is_historic THEN least(retracted_at, m.erased_at) ELSE stands_until END)
    FROM decision_memories AS ground JOIN memories AS m
      ON (m.namespace, m.id, m.version) = (ground.namespace, ground.memory_id, ground_version)
    WHERE ground.namespace = d.namespace AND ground.decision_id = d.id AND part = 'ground'))
WHERE ruling_id IS NULL AND (review_status IN ('approved', 'corrected')
                             OR retention_reason IN ('high_risk', 'flagged'));
UPDATE memories AS m
SET grounds_end_at = least(
    CASE WHEN m.grounds_end_at <= now() THEN m.grounds_end_at END,
    CASE WHEN d.ruling_id IS NULL THEN d.grounds_end_at ELSE now() END)
FROM decisions AS d
WHERE (d.namespace, d.id) = (m.namespace, m.decision_id)
  AND (d.ruling_id IS NULL OR m.replaced_at IS NULL);

DELETE FROM tallies;
DELETE FROM queue_entries;
INSERT INTO tallies
SELECT namespace, measure, day, label, key_of(scopes), scopes, sum(amount)
FROM decisions AS d, counts_of(d) GROUP BY namespace, measure, day, label, scopes;
INSERT INTO rankings
SELECT namespace, measure, label, scope_key, ranked.scopes, count(*)
FROM decisions AS d, rankings_of(d) AS ranked
GROUP BY namespace, measure, label, scope_key, ranked.scopes;
INSERT INTO decision_terms SELECT namespace, field, term, id FROM decisions AS d, terms_of(d);
INSERT INTO queue_entries
SELECT namespace, queue_matter, key_of((scopes, standing_risk, review_status, assignee)::text),
       key_of(scopes), urgency_of(standing_risk), review_status, assignee, min(awaiting_since),
       (array_agg(id ORDER BY awaiting_since, id))[1], count(*)
FROM decisions WHERE awaiting_since IS NOT NULL GROUP BY 1, 2, 3, 4, 5, 6, 7;

DROP TABLE asked, verdicts;
ALTER TABLE decisions FORCE ROW LEVEL SECURITY;
ALTER TABLE decision_memories FORCE ROW LEVEL SECURITY;
ALTER TABLE decision_wordings FORCE ROW LEVEL SECURITY;
ALTER TABLE model_attempts FORCE ROW LEVEL SECURITY;
ALTER TABLE reviews FORCE ROW LEVEL SECURITY;
ALTER TABLE memories FORCE ROW LEVEL SECURITY;
ALTER TABLE events FORCE ROW LEVEL SECURITY;
ALTER TABLE credentials FORCE ROW LEVEL SECURITY;
ALTER TABLE tallies FORCE ROW LEVEL SECURITY;
ALTER TABLE queue_entries FORCE ROW LEVEL SECURITY;
CALL isolate_by_namespace('rankings');
CALL isolate_by_namespace('decision_terms');

DROP INDEX decisions_by_matter;
CREATE INDEX decisions_by_matter ON decisions (namespace, matter, audience, id)
    WHERE matter IS NOT NULL;
CREATE INDEX decisions_by_risk ON decisions (namespace, standing_risk, id);
CREATE INDEX decisions_by_outcome ON decisions (namespace, standing_outcome, id);
CREATE INDEX decisions_tried ON decisions (namespace, id) WHERE is_trial;
CREATE INDEX decisions_reflected ON decisions (namespace, id) WHERE kind = 'reflection';
CREATE INDEX decisions_by_key ON decisions (namespace, asked_via, id) WHERE asked_via IS NOT NULL;
CREATE INDEX decisions_by_question ON decisions (namespace, question_key, ruled_at)
    WHERE ruled_at IS NOT NULL;
CREATE INDEX decisions_by_ruling ON decisions (namespace, ruling_id) WHERE ruling_id IS NOT NULL;
CREATE INDEX decisions_by_source ON decisions (namespace, copied_from)
    WHERE copied_from IS NOT NULL;
CREATE INDEX decisions_by_followed ON decisions (namespace, follows) WHERE follows IS NOT NULL;
CREATE INDEX decisions_in_silence ON decisions (namespace, matter, id) WHERE is_silent;
CREATE INDEX rulings_in_force ON decisions (namespace, reviewed_at, id)
    WHERE review_status IN ('approved', 'corrected') AND ruling_id IS NULL;
CREATE INDEX exceptions_in_force ON decisions (namespace, reviewed_at, id) WHERE is_exception;

-- migrate: rollback
