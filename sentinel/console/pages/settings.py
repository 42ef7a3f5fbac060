from typing import get_args

from sentinel.access.namespaces import SettingsChange, change_settings, read_rules
from sentinel.console.routing import page
from sentinel.console.visit import Html, Visit
from sentinel.retention.explanation import explain
from sentinel.schemas import codec
from sentinel.schemas.fields import Category


@page("GET", "/settings")
async def settings(visit: Visit) -> Html:
    rules = await read_rules(visit.journal, visit.caller)
    return visit.page("settings.html", rules=rules, policy=explain(rules))


@page("POST", "/settings", form_page=settings)
async def save_settings(visit: Visit) -> Html:
    """Saves only what differs, so that the rest goes on following the installation's settings."""
    form, rules = visit.form, await read_rules(visit.journal, visit.caller)
    ttl_days = {category: form.get(f"ttl-{category}") for category in get_args(Category)}
    wanted = form.read(SettingsChange, ttl_days=ttl_days)
    assert isinstance(wanted.ttl_days, dict)
    changes: dict[str, object] = {
        name: getattr(wanted, name)
        for name in ("retain_min_risk", "review_due_days")
        if name in form and getattr(wanted, name) != getattr(rules, name)
    }
    changes["ttl_days"] = {
        category: days
        for category, days in wanted.ttl_days.items()
        if days != rules.ttl_days.get(category)
    }
    await change_settings(visit.journal, visit.caller, codec.convert(changes, SettingsChange))
    return visit.redirect("/console/settings", done="saved")


@page("POST", "/settings/legal-hold", form_page=settings)
async def set_legal_hold(visit: Visit) -> Html:
    """A form of its own, so that saving a stale page of settings can't lift a hold."""
    await change_settings(visit.journal, visit.caller, visit.form.read(SettingsChange))
    return visit.redirect("/console/settings", done="saved")


PAGES = [settings, save_settings, set_legal_hold]
