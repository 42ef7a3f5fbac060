from sentinel.console.routing import page
from sentinel.console.visit import Html, Visit
from sentinel.decisions.log import DecisionQuery
from sentinel.errors import InvalidInputError
from sentinel.schemas import codec
from sentinel.schemas.decision import Facts, Question


@page("GET", "/ask")
async def ask_form(visit: Visit) -> Html:
    visit.caller.require("asker", "reviewer")
    model = visit.services.model
    return visit.page("ask.html", model=model and model.name)


@page("POST", "/ask", form_page=ask_form)
async def ask(visit: Visit) -> Html:
    if "question" not in visit.form:
        raise InvalidInputError("Write a question first.")
    try:
        facts = codec.decode(visit.form["facts"], Facts) if "facts" in visit.form else None
    except InvalidInputError as error:
        raise InvalidInputError(f"Facts must be a JSON object. {error.detail}") from error
    question = visit.form.read(Question, facts=facts)
    decision = await visit.services.decider.decide(visit.caller, question, trial=True)
    return visit.redirect(f"/console/decisions/{decision.id}")


@page("GET", "/decisions")
async def decisions(visit: Visit) -> Html:
    found = await visit.services.decisions.page(visit.caller, visit.query.read(DecisionQuery))
    return visit.page("decisions.html", decisions=found)


PAGES = [ask_form, ask, decisions]
