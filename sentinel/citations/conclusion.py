"""An answer's prose: its exact details, and each sentence paired with the clauses it speaks of."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import cached_property
from itertools import chain

from sentinel.citations.details import Details
from sentinel.citations.evidence import Evidence, describe_age, describe_facts, describe_record
from sentinel.citations.support import Conclusion, Objection, Omission, Statement
from sentinel.citations.verify import Verified
from sentinel.schemas.assessment import Assessment
from sentinel.schemas.decision import Question
from sentinel.text.excerpts import ExcerptedMemory
from sentinel.text.sentences import sentence_spans

_FEWEST_WORDS = 2
_SHORTEST_SENTENCE = 4
_MOST_JOINED = 2
_LONGEST_PROPOSAL = 400
_MOST_ALTERNATIVES = 2
# A sentence with this share of a cited clause's words must keep its names.
_REWORDS = 0.5
# A sentence with this share of an uncited clause's words is held against that clause too.
_RESTATES = 0.75
# A clause with this many of a sentence's words may give it a figure without being cited.
_SPEAKS_OF = 3
# An answer with less of a quote's words than this may have left a condition out.
_REPEATS = 0.75


class Prose:
    """What an answer says beside its citations, and all that it was shown. `read` blocks.

    `known` is any text of the prompt other than the history, the question and its facts.
    """

    def __init__(
        self,
        assessment: Assessment,
        verified: Sequence[Verified],
        history: Sequence[ExcerptedMemory],
        question: Question,
        known: Sequence[str],
        today: datetime,
    ) -> None:
        self._assessment, self._verified, self._history = assessment, verified, history
        self._question, self._known, self._today = question, known, today
        self._facts = describe_facts(question.facts)
        self._asker = Details(question.question, self._facts)
        self._cited = {one.evidence: Details(one.evidence.in_setting) for one in verified}

    def read(self) -> tuple[list[str], list[Objection], Conclusion]:
        """Its invented ids and dates, its new figures and names, and what is left to judge."""
        return (
            self._invented_references(),
            [*self._new_figures(), *self._new_names()],
            self._conclusion(),
        )

    def _invented_references(self) -> list[str]:
        """The ids and dates, in any field, that nothing in the prompt gave."""
        answer = self._assessment
        fields = [answer.summary, answer.recommendation, *answer.conditions, *answer.tradeoffs]
        said = Details(" | ".join([*fields, *answer.governance_flags]))
        ids = said.new_record_ids(self._everything, [memory.id for memory in self._history])
        return list(dict.fromkeys([*ids, *said.new_dates(self._everything)]))

    def _new_figures(self) -> Iterator[Objection]:
        """An objection to each sentence with a figure from neither the evidence nor the asker."""
        answer = self._assessment
        fields = [answer.summary, *answer.conditions, answer.recommendation, *answer.tradeoffs]
        cited = [one.text for one in self._cited.values()]
        quoted = Details(*cited)
        given = Details(*cited, self._question.question, self._facts, *self._known)
        # A sum may stand beside the rule's own figure, but not in its place.
        may_calculate = Details(answer.summary).repeats_a_figure_of(quoted)
        for said in _sentences(fields):
            spoken_of = [
                one for one in self._uncited.values() if len(said.stems & one.stems) >= _SPEAKS_OF
            ]
            new = (
                figure.text
                for figure in said.new_figures(given, quoted)
                if not said.is_a_label(figure)
                and not (may_calculate and given.works_out(figure))
                and not any(one.has_figure(figure) for one in (self._records, *spoken_of))
            )
            if text := next(new, None):
                detail = f'The answer says "{text}", which its evidence and the question don\'t.'
                yield Objection(detail, said.text, next(iter(_nearest(said, self._cited)), None))

    def _new_names(self) -> Iterator[Objection]:
        """An objection to each sentence that restates a cited clause under a name of its own."""
        for said in _sentences([self._assessment.summary, *self._assessment.conditions]):
            for evidence in _nearest(said, self._cited)[:1]:
                is_restated = said.share_in(self._cited[evidence]) >= _REWORDS
                if is_restated and (new := said.new_names(self._everything)):
                    detail = (
                        f'The answer names "{new[0]}", which its evidence and the question don\'t.'
                    )
                    yield Objection(detail, said.text, evidence)

    def _conclusion(self) -> Conclusion:
        answer = self._assessment
        fields = [answer.summary, *answer.conditions]
        sentences = _sentences(fields)
        asking = [one for one in self._asked if one.endswith("?")] or self._asked
        proposal, prose = " ".join(asking[-_MOST_JOINED:])[-_LONGEST_PROPOSAL:], " ".join(fields)
        asked = Details(proposal)
        cited = _nearest(asked, self._cited)
        rules = Details(*(one.text for one in cited))
        claims = {one.evidence: one.citation.claim for one in self._verified}
        return Conclusion(
            question=self._question.question,
            facts=self._facts,
            proposal=proposal,
            is_under_figures=asked.is_under(rules, "at most", "over", None),
            is_under_limits=asked.is_under(rules, "at most", "over"),
            conditions=answer.conditions,
            passed_over=self._passed_over(asked) if answer.outcome == "proceed" else [],
            outcome=answer.outcome,
            statements=[one for said in sentences for one in self._statements(said)],
            sentences=[one.text for one in sentences],
            cited=cited,
            claims=[claims[one] for one in cited],
            omissions=[
                Omission(quote=quote.text, claim=citation.claim, evidence=evidence)
                for citation, quote, evidence in self._verified
                if Details(quote.text).share_in(Details(citation.claim, prose)) < _REPEATS
            ],
        )

    def _passed_over(self, proposal: Details) -> list[Evidence]:
        """The uncited clauses that may govern: as near to the question, or after a cited one."""
        question = self._asker
        best_cited = max(map(question.share_in, self._cited.values()), default=0)
        left_over = question.stems.difference(*(one.stems for one in self._cited.values()))
        nearer = [
            one
            for one in _nearest(question, self._uncited)[:_MOST_JOINED]
            if question.share_in(self._uncited[one]) >= best_cited
            and left_over & self._uncited[one].stems
        ]
        last = {(one.evidence.memory_id, one.quote.clauses[-1].position) for one in self._verified}
        # A figure under the cited limit shows that the cited rule is the one that applies.
        if proposal.is_under(Details(*(one.text for one in self._cited)), "at most", "over"):
            last = set()
        following = [
            Evidence.of(memory.id, [clause])
            for memory in self._history
            for clause in memory.clauses
            if (memory.id, clause.position - 1) in last and clause.kind == "sentence"
        ]
        return [
            one
            for one in dict.fromkeys([*nearer, *following[:_MOST_JOINED]])
            if one in self._uncited and not proposal.is_under(self._uncited[one], "at most", "over")
        ]

    def _statements(self, said: Details) -> Iterator[Statement]:
        if not _says_something(said, self._cited.values()):
            return
        # The model takes any two figures that differ for a contradiction, and code has read both.
        if any(said.compares(one, self._asker) for one in self._cited.values()):
            return
        cited, uncited = _nearest(said, self._cited), _nearest(said, self._uncited)
        held_against = [Evidence.joined(self._covering(said, cited))] if cited else []
        if uncited and len(said.stems) >= _SPEAKS_OF:
            best_cited = said.share_in(self._cited[cited[0]]) if cited else 0
            if best_cited < _RESTATES <= said.share_in(self._uncited[uncited[0]]):
                held_against.append(uncited[0])
        for evidence in held_against:
            sources = {**self._cited, **self._uncited}
            others = {
                one.text: one for key, one in sources.items() if key.text not in evidence.text
            }
            others |= self._told
            nearest = sorted(others.values(), key=said.share_in, reverse=True)
            clause = Details(evidence.text)
            is_passed_over = not (clause.stems - said.stems) & self._mentioned
            yield Statement(
                is_an_excerpt=is_passed_over and said.is_an_excerpt_of(clause),
                text=said.text,
                evidence=evidence,
                alternatives=[
                    one.text for one in nearest[:_MOST_ALTERNATIVES] if said.stems & one.stems
                ],
            )

    def _covering(self, said: Details, nearest: list[Evidence]) -> list[Evidence]:
        """The nearest cited clause, and the next if it adds words of the sentence."""
        left = said.stems - self._cited[nearest[0]].stems
        more = (one for one in nearest[1:] if len(left & self._cited[one].stems) >= _FEWEST_WORDS)
        return [nearest[0], *more][:_MOST_JOINED]

    @cached_property
    def _uncited(self) -> dict[Evidence, Details]:
        cited = {
            (one.evidence.memory_id, c.start) for one in self._verified for c in one.quote.clauses
        }
        shown = (
            Evidence.of(memory.id, [clause])
            for memory in self._history
            if not memory.is_unreviewed
            for clause in memory.clauses
            if (memory.id, clause.start) not in cited and clause.kind not in ("heading", "lead_in")
        )
        return {one: Details(one.in_setting) for one in shown}

    @cached_property
    def _mentioned(self) -> frozenset[str]:
        answer = self._assessment
        return Details(answer.summary, *answer.conditions).stems | self._asker.stems

    @cached_property
    def _asked(self) -> list[str]:
        return [one.text for one in _sentences([self._question.question])]

    @cached_property
    def _told(self) -> dict[str, Details]:
        """What the asker states, as against what they ask, and what else the prompt said."""
        texts = [
            " ".join(one for one in self._asked if not one.endswith("?")),
            self._facts,
            *self._known,
        ]
        return {text: Details(text) for text in texts if text}

    @cached_property
    def _records(self) -> Details:
        described = (
            (describe_record(one), describe_age(one, self._today)) for one in self._history
        )
        return Details(*chain.from_iterable(described))

    @cached_property
    def _everything(self) -> Details:
        question = self._question
        moments = [self._today, question.as_of, question.known_at]
        texts = [
            question.question,
            self._facts,
            question.incident_id,
            *self._known,
            self._records.text,
        ]
        for memory in self._history:
            moments += [memory.recorded_at, memory.expires_at]
            texts += [memory.title, memory.supersedes, memory.superseded_by, memory.decision_id]
            texts += [
                text for c in memory.clauses for text in (c.title, c.heading, c.lead_in, c.text)
            ]
        days = (moment.date().isoformat() for moment in moments if moment)
        return Details(*dict.fromkeys([*filter(None, texts), *days]))


def _sentences(fields: Sequence[str]) -> list[Details]:
    texts = (field[slice(*span)] for field in fields for span in sentence_spans(field))
    return [Details(text) for text in dict.fromkeys(texts)]


def _says_something(said: Details, clauses: Iterable[Details]) -> bool:
    """False of "Yes." and "Go ahead.", and true of "They are not reviewed" beside its rule."""
    shared = max((len(said.stems & one.stems) for one in clauses), default=0)
    if len(said.text.split()) < _SHORTEST_SENTENCE:
        return shared >= _FEWEST_WORDS
    return bool(shared) or len(said.stems) >= _FEWEST_WORDS


def _nearest(said: Details, sources: dict[Evidence, Details]) -> list[Evidence]:
    return sorted(sources, key=lambda one: said.share_in(sources[one]), reverse=True)
