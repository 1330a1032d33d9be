"""Which questions a model is asked, and how they are worded: shared by sweeps and fine-tuning."""

from collections.abc import Mapping
from typing import Literal, Self

from pydantic import field_validator, model_validator

from cap_core.base.errors import CapError, check_choice
from cap_core.base.names import file_name
from cap_core.base.settings import DEFAULT_MODEL
from cap_core.base.tables.roles import Columns, parse_columns, write_columns
from cap_core.corpora.tasks import TASKS
from cap_core.spec.options import Settings
from cap_core.text.joints import FIRST_RULE, JOINTS
from cap_core.text.prompts import Template

StartToken = Literal["tokenizer", "on", "off"]
Underscores = Literal["kept", "spaces"]


class ItemSettings(Settings):
    FILES = ("items",)
    QUIET = ("underscores", "start_token", "site", "positions", "parser", "joint")

    model: str = DEFAULT_MODEL
    task: str | None = None
    items: str | None = None
    columns: str | None = None
    """Which of the file's columns plays which role."""
    template: str | None = None
    """In place of the task's."""
    underscores: Underscores = "kept"
    start_token: StartToken = "tokenizer"
    chat_template: bool = False
    joint: str = "auto"

    @property
    def joint_rule(self) -> str:
        """A task's own prompts end in a quote. They keep the rule that gives the paper's items."""
        as_published = self.task and self.template is None and self.joint == "auto"
        return FIRST_RULE if as_published else self.joint

    @property
    def source(self) -> str:
        return self.task or file_name(str(self.items))

    @property
    def wording(self) -> Template | None:
        if self.template is not None:
            return Template.read(self.template)
        return TASKS[self.task].template if self.task else None

    @field_validator("columns", mode="before")
    @classmethod
    def _as_typed(cls, columns: Columns) -> str | None:
        if not isinstance(columns, str | Mapping | None):
            raise CapError("Give columns by their roles, as in {'prompt': 'question'}.")
        return write_columns(parse_columns(columns)) or None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.task is None) == (self.items is None):
            raise CapError(f"Give either a task ({', '.join(TASKS)}) or a file of items.")
        if self.task is not None:
            check_choice("task", self.task, TASKS)
        if self.template is not None:
            Template.read(self.template)
        if self.joint != FIRST_RULE:
            check_choice("joint", self.joint, JOINTS)
        if self.columns and self.task:
            raise CapError("A task has no columns. Leave --columns out, or give --items.")
        return self
