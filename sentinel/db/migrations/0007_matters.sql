-- How each decision's question was worded, so that a paraphrase can join its matter
-- depends: 0006_hindsight

-- migrate: apply

-- All of a row is derived from its decision's question and facts, and `terms` holds the question's
-- words. So it is keyed by the decision, and goes when erasure clears that decision's `matter`.
-- `wording` hashes the exact question and facts; `gist` hashes what every paraphrase must share.
CREATE TABLE decision_wordings (
    namespace text NOT NULL,
    decision_id text COLLATE "C" NOT NULL,
    gist text COLLATE "C" NOT NULL,
    wording text COLLATE "C" NOT NULL,
    terms text NOT NULL,
    PRIMARY KEY (namespace, decision_id)
);
CREATE INDEX decision_wordings_by_gist ON decision_wordings (namespace, gist, wording, decision_id);
CALL isolate_by_namespace('decision_wordings');

-- A matter is named by the hash of its first wording. Once no decision has that wording, the
-- paraphrases that remain take one of their own, so that nothing confirms a guess at erased text.
CREATE FUNCTION forget_wording() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    forgotten decision_wordings;
    heir text;
BEGIN
    DELETE FROM decision_wordings WHERE namespace = OLD.namespace AND decision_id = OLD.id
    RETURNING * INTO forgotten;
    IF forgotten.wording = OLD.matter AND NOT EXISTS (
        SELECT FROM decision_wordings JOIN decisions USING (namespace)
        WHERE namespace = OLD.namespace AND gist = forgotten.gist AND wording = OLD.matter
          AND id = decision_id
    ) THEN
        SELECT wording INTO heir FROM decisions JOIN decision_wordings USING (namespace)
        WHERE namespace = OLD.namespace AND matter = OLD.matter AND decision_id = id
        ORDER BY id LIMIT 1;
        UPDATE decisions SET matter = heir
        WHERE namespace = OLD.namespace AND matter = OLD.matter AND heir IS NOT NULL;
    END IF;
    RETURN NULL;
END
$$;
CREATE TRIGGER wording_goes_with_its_matter AFTER UPDATE OF matter ON decisions
    FOR EACH ROW WHEN (OLD.matter IS NOT NULL AND NEW.matter IS NULL)
    EXECUTE FUNCTION forget_wording();

-- migrate: rollback
