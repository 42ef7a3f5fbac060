"""A namespace's settings, and its legal hold."""

from typing import get_args

from sentinel.access.namespaces import SettingsChange, change_settings, read_rules
from sentinel.console.fields import struct_of
from sentinel.console.routing import page
from sentinel.console.visit import Html, Visit, told_of_a_colleague
from sentinel.retention.explanation import explain
from sentinel.schemas.fields import Category
from sentinel.schemas.namespace import Rules

_TTL = "ttl-"


@page("GET", "/settings")
async def settings(visit: Visit) -> Html:
    rules = await read_rules(visit.journal, visit.caller)
    return visit.page("settings.html", rules=rules, current=_fields(rules), policy=explain(rules))


@page("POST", "/settings", form_page=settings)
async def save_settings(visit: Visit) -> Html:
    """Save only what was changed, so that the rest goes on following the installation's."""
    form, rules = visit.form, await read_rules(visit.journal, visit.caller)
    typed = {name: text or None for name, text in form.changes(_fields(rules)).items()}
    ttl_days = {name[len(_TTL) :]: typed.pop(name) for name in list(typed) if name.startswith(_TTL)}
    seen = {"revision": form["revision"]} if "revision" in form else {}
    request = struct_of(SettingsChange, {**typed, **seen, "ttl_days": ttl_days})
    with told_of_a_colleague(form.get("revision"), rules.revision):
        await change_settings(visit.journal, visit.caller, request)
    return visit.redirect("/console/settings", done="saved")


@page("POST", "/settings/legal-hold", form_page=settings)
async def set_legal_hold(visit: Visit) -> Html:
    """Place or lift a hold. It has its own form, so that saving a stale page can't lift one."""
    await change_settings(visit.journal, visit.caller, visit.form.read(SettingsChange))
    return visit.redirect("/console/settings", done="saved")


def _fields(rules: Rules) -> dict[str, str]:
    days = {_TTL + category: rules.ttl_days.get(category) for category in get_args(Category)}
    days["review_due_days"] = rules.review_due_days
    return {
        **{name: f"{value:.12g}" if value else "" for name, value in days.items()},
        "retain_min_risk": rules.retain_min_risk,
        "flag_policy_applies": str(rules.flag_policy_applies).lower(),
    }


PAGES = [settings, save_settings, set_legal_hold]
