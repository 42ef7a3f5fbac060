"""Asking a question, and the log of decisions."""

from sentinel.api.bodies import USUAL_BODY_BYTES
from sentinel.console.routing import page
from sentinel.console.visit import Html, Visit
from sentinel.decisions.log import DecisionQuery
from sentinel.errors import InvalidInputError
from sentinel.schemas import codec
from sentinel.schemas.decision import Facts, Question
from sentinel.schemas.json_values import refuse_too_many_values


@page("GET", "/ask")
async def ask_form(visit: Visit) -> Html:
    visit.caller.require("asker", "reviewer")
    model, followed = visit.services.model, None
    if follows := visit.form.get("follows") or visit.query.get("follows"):
        followed = await visit.services.decisions.get(visit.caller, follows)
    return visit.page("ask.html", model=model and model.name, followed=followed)


@page("POST", "/ask", form_page=ask_form)
async def ask(visit: Visit) -> Html:
    """Answer a question, as a trial unless the form says `for_real`."""
    if "question" not in visit.form:
        raise InvalidInputError("Write a question first.")
    refuse_too_many_values(visit.form.get("facts") or "", USUAL_BODY_BYTES)
    try:
        facts = codec.decode(visit.form["facts"], Facts) if "facts" in visit.form else None
    except InvalidInputError as error:
        raise InvalidInputError(f"Facts must be a JSON object. {error.detail}") from error
    question, trial = visit.form.read(Question, facts=facts), "for_real" not in visit.form
    services, caller = visit.services, visit.caller
    decision = await visit.once(
        lambda receipt: services.decider.decide(caller, question, trial=trial, receipt=receipt),
        lambda result: services.decisions.get(caller, result),
    )
    return visit.redirect(f"/console/decisions/{decision.id}", done="asked")


@page("GET", "/decisions")
async def decisions(visit: Visit) -> Html:
    found = await visit.services.decisions.page(visit.caller, visit.query.read(DecisionQuery))
    return visit.page("decisions.html", decisions=found)


PAGES = [ask_form, ask, decisions]
