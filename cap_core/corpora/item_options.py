"""Which items a model is given, and how they are worded."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

from pydantic import field_validator, model_validator

from cap_core.base.errors import CapError
from cap_core.base.names import file_name
from cap_core.base.options import MODEL_HELP, Options, Settings, option
from cap_core.base.settings import DEFAULT_MODEL
from cap_core.corpora.items import Item
from cap_core.corpora.tasks import TASKS
from cap_core.tables.roles import Columns, parse_columns, write_columns
from cap_core.text.prompts import Kind, Template, check_prompt
from cap_core.text.target_spacing import PAPERS_RULE


class Wording(Options):
    """What becomes of a text before the model reads it."""

    task: str | None = option(
        None,
        "One of the paper's tasks: definitions, synonyms or hypernyms. It gives the template, "
        "and the items of a sweep or a fine-tuning.",
        TASKS,
        departs="",
        label="",
    )
    template: str | None = option(
        None,
        "Your own wording, with {} for the word, definition or prompt.",
        departs="own template",
        label="Your own template",
        placeholder='{} is a kind of "',
    )
    underscores: str = option(
        "kept",
        "Whether underscores stay, or become spaces.",
        ("kept", "spaces"),
        departs="spaces for underscores",
        label="Spaces for underscores",
        key="spaces",
    )
    start_token: str = option(
        "auto",
        "Whether a start-of-text token comes first. auto adds one if a pooled span would otherwise "
        "hold position 0. With --task the default is tokenizer, which leaves it to the tokenizer.",
        {"auto": "automatic", "tokenizer": "the model’s own", "on": "on", "off": "off"},
        for_task="tokenizer",
        departs={"on": "start token", "off": "no start token"}.get,
        label="Start-of-text token",
        key="start",
    )
    chat_template: bool = option(
        False,
        "Send each prompt to a chat model as a user's message, and read its reply.",
        label="Use the model’s chat template",
        key="chat",
    )
    prefill: str = option(
        "",
        "How a chat model's reply begins, such as 'The answer is'. The answer is read after it. "
        "This turns the chat template on.",
        departs=lambda text: f"reply begins “{text}”",
        label="How the reply begins",
        placeholder="The answer is",
    )
    joint: str = option(
        "auto",
        "What goes between a prompt and its target: a space except where writing has none (as "
        "in 100%, $5 or don't), always a space, or only a space that you typed.",
        {"auto": "a space where one belongs", "space": "always a space", "none": "as typed"},
        departs={
            "space": "a space before every target",
            "none": "no space added before targets",
        }.get,
        label="Between prompt and target",
    )

    def wording(self, kind: Kind = "causal") -> Template | None:
        if self.template is not None:
            return Template.read(self.template)
        return TASKS[self.task].template(kind) if self.task in TASKS else None

    def for_kind(self, items: Sequence[Item], kind: Kind) -> Sequence[Item]:
        """The items reworded for this kind of model. A task's come worded for a decoder."""
        template = self.wording(kind)
        if template is None or template == self.wording():
            return items
        return [replace(item, template=template) for item in items]

    def worded(self, items: list[Item]) -> list[Item]:
        """The items with the user's template and with underscores as asked."""
        if items[0].whole and (self.template is not None or self.chat_template):
            raise CapError(
                "Two sentences are scored as they stand, so they take no template. Leave it out, "
                "or give a prompt with a target and a foil."
            )
        if self.template is not None and (template := self.wording()):
            items = [replace(item, template=template) for item in items]
            if template.after:  # the answer now follows the template, so a typed space is void
                items = [replace(i, spaced=False, foil=i.foil.lstrip()) for i in items]
        return [item.with_spaces() for item in items] if self.underscores == "spaces" else items

    @model_validator(mode="before")
    @classmethod
    def _prefill_needs_a_chat(cls, given: Any) -> Any:
        has_prefill = isinstance(given, dict) and given.get("prefill")
        return given | {"chat_template": True} if has_prefill else given

    @model_validator(mode="after")
    def _readable_texts(self) -> Self:
        self.wording()
        if self.prefill:
            check_prompt(self.prefill, "prefill")
        return self


class ItemSettings(Wording, Settings):
    """What sweeps and fine-tuning share."""

    FILES = ("items",)
    QUIET = tuple(Wording.model_fields)

    model: str = option(DEFAULT_MODEL, MODEL_HELP)
    items: str | None = option(
        None, "A CSV, TSV, xlsx or JSON file with the columns prompt and target."
    )
    columns: str | None = option(None, "Which column of the table plays which role, as ROLE=NAME,…")

    @property
    def joint_rule(self) -> str:
        """What goes before a target. A task's own prompts keep the paper's rule: nothing."""
        as_published = self.task and self.template is None and self.joint == "auto"
        return PAPERS_RULE if as_published else self.joint

    @property
    def source(self) -> str:
        return self.task or file_name(str(self.items))

    @field_validator("columns", mode="before")
    @classmethod
    def _as_typed(cls, columns: Columns) -> str | None:
        if not isinstance(columns, str | Mapping | None):
            raise CapError("Give columns by their roles, as in {'prompt': 'question'}.")
        return write_columns(parse_columns(columns)) or None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.task is None) == (self.items is None):
            tasks = ", ".join(self.options()["task"].choices)
            text = " For running text, give --text." if self.COMMAND == "sweep" else ""
            raise CapError(f"Give either a task ({tasks}) or a file of items.{text}")
        if self.columns and self.task:
            raise CapError("A task has no columns. Leave --columns out, or give --items.")
        return self
