"""A writer's forms: add, edit, replace, withdraw and restore a memory."""

from sentinel.console.fields import struct_of
from sentinel.console.pages.memories import memory, memory_path
from sentinel.console.routing import page
from sentinel.console.visit import Html, Visit, told_of_a_colleague
from sentinel.errors import InvalidInputError
from sentinel.memory import editing, lifecycle
from sentinel.memory.editing import MemoryEdit, Replacement
from sentinel.memory.lifecycle import Withdrawal
from sentinel.reviews.decision_detail import recent_versions
from sentinel.schemas.memory import Memory, MemoryInput
from sentinel.settings import comma_separated

_LISTS = ("tags", "scopes")


@page("GET", "/add-memory")
async def add_form(visit: Visit) -> Html:
    visit.caller.require("writer")
    # What a writer with scopes adds is theirs, unless they say otherwise.
    scopes = ", ".join(sorted(visit.caller.named_scopes))
    current = _fields(None) | {"scopes": scopes}
    return visit.page("memory_form.html", action="add", memory=None, current=current, versions=[])


@page("POST", "/add-memory", form_page=add_form)
async def add(visit: Visit) -> Html:
    _require_text(visit)
    if "category" not in visit.form:
        raise InvalidInputError("Choose a category. Only a policy is treated as a rule.")
    lists = {name: comma_separated(visit.form.get(name, "")) for name in _LISTS}
    # With no id, it can't take the place of a memory that is there.
    request = visit.form.read(MemoryInput, id=None, supersedes=None, **lists)
    (memory_id,) = (await visit.services.writer.write(visit.caller, [request])).ids
    return visit.redirect(memory_path(memory_id), done="added")


@page("GET", "/memories/{memory_id}/edit")
async def edit_form(visit: Visit, memory_id: str, action: str = "edit") -> Html:
    visit.caller.require("writer")
    found = await visit.services.memories.get(visit.caller, memory_id)
    current = _fields(found)
    if action == "replace":
        current |= {"occurred_at": "", "expires_at": ""}
    is_stale = visit.form.get("version") not in (None, str(found.version))
    versions = await recent_versions(visit.journal, visit.caller, memory_id) if is_stale else []
    return visit.page(
        "memory_form.html", action=action, memory=found, current=current, versions=versions
    )


@page("POST", "/memories/{memory_id}/edit", form_page=edit_form)
async def edit(visit: Visit, memory_id: str) -> Html:
    _require_text(visit)
    form, found = visit.form, await visit.services.memories.get(visit.caller, memory_id)
    changes = {
        name: comma_separated(text) if name in _LISTS else text or None
        for name, text in form.changes(_fields(found)).items()
    }
    request = struct_of(MemoryEdit, {**changes, "version": form.get("version")})
    with told_of_a_colleague(form.get("version"), found.version):
        await editing.edit(visit.services.writer, visit.caller, memory_id, request)
    return visit.redirect(memory_path(memory_id), done="edited")


@page("GET", "/memories/{memory_id}/replace")
async def replace_form(visit: Visit, memory_id: str) -> Html:
    return await edit_form.view(visit, memory_id, "replace")


@page("POST", "/memories/{memory_id}/replace", form_page=replace_form)
async def replace(visit: Visit, memory_id: str) -> Html:
    _require_text(visit)
    found = await visit.services.memories.get(visit.caller, memory_id)
    request = visit.form.read(Replacement)
    with told_of_a_colleague(visit.form.get("version"), found.version):
        new = await editing.replace(visit.services.writer, visit.caller, memory_id, request)
    return visit.redirect(memory_path(new.id), done="replaced")


@page("POST", "/memories/{memory_id}/withdraw", form_page=memory)
async def withdraw(visit: Visit, memory_id: str) -> Html:
    found = await visit.services.memories.get(visit.caller, memory_id)
    request = visit.form.read(Withdrawal)
    with told_of_a_colleague(visit.form.get("version"), found.version):
        await lifecycle.withdraw(visit.journal, visit.caller, memory_id, request)
    return visit.redirect(memory_path(memory_id), done="withdrawn")


@page("POST", "/memories/{memory_id}/restore", form_page=memory)
async def restore(visit: Visit, memory_id: str) -> Html:
    await editing.restore(visit.services.writer, visit.caller, memory_id)
    return visit.redirect(memory_path(memory_id), done="restored")


def _require_text(visit: Visit) -> None:
    if "text" not in visit.form:
        raise InvalidInputError("Write its text first.")


def _fields(shown: Memory | None) -> dict[str, str]:
    """Return the form's fields as a memory fills them, or blank."""
    texts = ("title", "text", "category", "risk_level", "source", "incident_id")
    days = {name: getattr(shown, name, None) for name in ("occurred_at", "expires_at")}
    return {
        **{name: getattr(shown, name, None) or "" for name in texts},
        **{name: str(moment.date()) if moment else "" for name, moment in days.items()},
        **{name: ", ".join(getattr(shown, name, ())) for name in _LISTS},
    }


PAGES = [add_form, add, edit_form, edit, replace_form, replace, withdraw, restore]
