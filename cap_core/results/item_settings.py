"""Which questions a model is asked, and how they are worded: shared by sweeps and fine-tuning."""

from typing import Literal, Self

from pydantic import model_validator

from cap_core.corpora.tasks import TASKS
from cap_core.errors import CapError, check_choice
from cap_core.results.manifest import Settings
from cap_core.results.names import file_name
from cap_core.settings import DEFAULT_MODEL
from cap_core.text.templates import Template

StartToken = Literal["tokenizer", "on", "off"]
Underscores = Literal["kept", "spaces"]


class ItemSettings(Settings):
    FILES = ("items",)
    QUIET = ("underscores", "start_token", "site", "positions", "parser")

    model: str = DEFAULT_MODEL
    task: str | None = None
    items: str | None = None
    template: str | None = None
    """In place of the task's."""
    underscores: Underscores = "kept"
    start_token: StartToken = "tokenizer"
    chat_template: bool = False

    @property
    def source(self) -> str:
        return self.task or file_name(str(self.items))

    @property
    def wording(self) -> Template | None:
        if self.template is not None:
            return Template.read(self.template)
        return TASKS[self.task].template if self.task else None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.task is None) == (self.items is None):
            raise CapError(f"Give either a task ({', '.join(TASKS)}) or a file of items.")
        if self.task is not None:
            check_choice("task", self.task, TASKS)
        if self.template is not None:
            Template.read(self.template)
        return self
