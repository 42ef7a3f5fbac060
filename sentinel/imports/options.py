import io
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from msgspec import Meta

from sentinel.schemas.fields import Category, Input, Label, Labels, RiskLevel

Role = Literal["id", "date", "title", "body", "severity", "status", "owner", "rationale", "link"]
DateOrder = Literal["day-first", "month-first", "year-first"]


class ImportOptions(Input, kw_only=True):
    """What the user knows better than the file. Anything left out is worked out from it."""

    category: Category | None = None
    scopes: Labels | None = None
    tags: Labels | None = None
    columns: Annotated[
        dict[Role, Annotated[str, Meta(max_length=500)]],
        Meta(description="A column's name for each role; an empty name means that none has it."),
    ] = {}
    sheet: Label | None = None
    header_row: Annotated[int, Meta(ge=1, le=1_000)] | None = None
    date_order: DateOrder | None = None
    timezone: Annotated[
        Label | None, Meta(description="The zone of times that state none, such as Europe/Paris.")
    ] = None
    encoding: Annotated[Label | None, Meta(description="Such as cp1250.")] = None
    risk_levels: Annotated[
        dict[Label, RiskLevel], Meta(description="The risk level that a severity stands for.")
    ] = {}
    source_name: Annotated[
        Label | None,
        Meta(description="Names the register or folder, whatever its file or path is called."),
    ] = None

    missing: Annotated[
        Literal["withdraw", "keep"] | None,
        Meta(
            description="What becomes of policies whose files have gone. Left out, they are "
            "withdrawn, unless there are so many that the import stops to ask."
        ),
    ] = None

    def __post_init__(self) -> None:
        try:
            if self.timezone:
                ZoneInfo(self.timezone)
        except (KeyError, ValueError, OSError) as error:
            raise ValueError("timezone: Expected a zone such as Europe/Paris") from error
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding or "utf-8")
        except (LookupError, ValueError) as error:
            raise ValueError("encoding: Expected a text encoding such as cp1250") from error
