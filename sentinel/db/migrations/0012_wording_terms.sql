-- An index of the words in questions, by which a paraphrase finds its matter
-- depends: 0011_erasures

-- migrate: apply

DROP TABLE decision_wordings;

-- A term is a word's stem, or a whole wording, hashed with the question's facts. Repeats add none.
CREATE TABLE wording_terms (
    namespace text NOT NULL,
    term uuid NOT NULL,
    decision_id text COLLATE "C" NOT NULL,
    PRIMARY KEY (namespace, term, decision_id)
);
CREATE INDEX wording_terms_by_decision ON wording_terms (namespace, decision_id);

CREATE FUNCTION wording_term(facts jsonb, stem text) RETURNS uuid LANGUAGE sql IMMUTABLE AS $$
    SELECT encode(substr(sha256(convert_to(
        coalesce(nullif(facts, 'null'), '{}')::text || stem, 'UTF8')), 1, 16), 'hex')::uuid
$$;

ALTER TABLE decisions NO FORCE ROW LEVEL SECURITY;
INSERT INTO wording_terms
SELECT DISTINCT namespace, wording_term(answer::jsonb -> 'facts', stem), id
FROM (
    SELECT DISTINCT ON (namespace, question_key, scopes, audience) *
    FROM decisions WHERE matter IS NOT NULL AND question_key IS NOT NULL
    ORDER BY namespace, question_key, scopes, audience, id
) AS first_asked, unnest(question_key || tsvector_to_array(
    to_tsvector('english', left(answer::jsonb ->> 'question', 600)))) AS stem;
ALTER TABLE decisions FORCE ROW LEVEL SECURITY;
CALL isolate_by_namespace('wording_terms');

-- migrate: rollback
