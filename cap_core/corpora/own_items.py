"""A user's own prompts and answers, or pairs of sentences, with any spans, parses and tags."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from cap_core.base.errors import CapError
from cap_core.corpora.items import Item, sentence_pair
from cap_core.tables.cells import column_name
from cap_core.tables.reading import Table, TableFile, find_table
from cap_core.tables.roles import IGNORE, hint
from cap_core.text.prompts import check_prompt, check_unicode
from cap_core.text.typed_spans import listed_in, spans_in

NEEDED, SENTENCES = ("prompt", "target"), ("good", "bad")
OPTIONAL = ("foil", "spans", "parse", "tags", "tag")
_MOST_KEPT = 100


def read_items(file: TableFile, needed: Sequence[str] = ()) -> list[Item]:
    """Items keyed by their order in the file, which titles and empty rows do not change.

    The columns ``spans`` and ``parse`` are read only if they are ``needed``.
    """
    return list(iter_items(file, needed))


def find_items(file: TableFile) -> tuple[Table, tuple[str, ...]]:
    """The table, and the roles that it needs: a prompt and a target, or two sentences."""
    table = find_table(file, NEEDED, [*OPTIONAL, *SENTENCES])
    if any(table.chosen.get(role) is not None for role in SENTENCES):
        return table, SENTENCES
    has_prompts = not set(NEEDED).isdisjoint(table.columns) or _hinted(table, "prompt")
    if not has_prompts and all(_hinted(table, role) for role in SENTENCES):
        return table, SENTENCES
    return table, SENTENCES if _roles(table) == set(SENTENCES) else NEEDED


def iter_items(file: TableFile, needed: Sequence[str] = ()) -> Iterator[Item]:
    """The same as ``read_items``, for a caller that may stop early."""
    table, main_roles = find_items(file)
    has_sentences = main_roles == SENTENCES
    foil = ["foil"] if not has_sentences and _seems_to_have_foils(table) else []
    table.require([*main_roles, *foil, *needed])
    roles = [*main_roles, *needed, "tags", "tag"]
    if not has_sentences and is_filled(table, "foil"):
        roles.append("foil")
    kept = _other_columns(table, roles)
    table.report([*roles, *OPTIONAL[1:]], kept=kept)

    labels = {f"#{at}": table.labels[at] for at in kept}
    table = table.assuming(dict(zip(labels, kept, strict=True)))
    verbatim = () if has_sentences else [role for role in (*NEEDED, "foil") if role in roles]
    n_items = 0
    for number, cells in table.records([*roles, *labels], verbatim):
        n_items += 1
        try:
            item = _pair(str(n_items), cells) if has_sentences else _item(str(n_items), cells)
            yield _with_other_cells(item, cells, labels)
        except CapError as error:
            raise table.error(number, error) from None
    if not n_items:
        raise CapError(f"{file.name} has no items. Add rows with a prompt and a target.")


def _seems_to_have_foils(table: Table) -> bool:
    """Whether a message about missing columns should ask for the foil's too."""
    lacks_a_role = not set(NEEDED) <= set(table.columns)
    return lacks_a_role and _hinted(table, "foil") and len(table.header) > 2


def _other_columns(table: Table, roles: Sequence[str]) -> list[int]:
    """The places of the named, readable columns that have no role. They are kept with the items."""
    taken = {*roles, *OPTIONAL, IGNORE}
    others = [
        at
        for at, name in enumerate(table.columns)
        if table.header[at] and name not in taken and at not in table.sheet.faults
    ]
    return others[:_MOST_KEPT]


def is_filled(table: Table, role: str) -> bool:
    return role in table.columns and any(cells[role] for _, cells in table.records([role]))


def texts_of(table: Table) -> Iterator[str]:
    """Each row's prompt, or its good sentence."""
    role = "prompt" if "prompt" in table.columns else "good"
    return (cells[role] for _, cells in table.records([role]))


def _roles(table: Table) -> set[str]:
    return {*NEEDED, *SENTENCES}.intersection(table.columns)


def _hinted(table: Table, role: str) -> bool:
    """Whether the user has chosen no column for the role, and some column's name suggests it."""
    if role in table.chosen:
        return False
    return any(hint(role, column_name(cell)) for cell in table.header[:1000])


def _has_typed_space(prompt: str, answer: str) -> bool:
    """Whether a space was typed between the two. Space at both ends of a cell is only padding."""
    after_prompt = prompt.endswith(" ") and not prompt.startswith(" ")
    before_answer = answer.startswith(" ") and not answer.endswith(" ")
    return after_prompt or before_answer


def _item(key: str, cells: dict[str, str]) -> Item:
    prompt = cells["prompt"].lstrip().rstrip(" \t")
    target, foil = cells["target"], cells.get("foil", "")
    check_prompt(prompt)
    if not target.strip():
        raise CapError("The target is empty. Fill it in, or delete the row.")
    if "foil" in cells and not foil.strip():
        raise CapError(
            "The foil is empty, and other rows have one. Fill it in. Or leave all foils out with "
            "--columns foil="
        )
    for what, text in (("target", target), ("foil", foil)):
        check_unicode(what, text)
    if foil:
        foil = f" {foil.strip()}" if _has_typed_space(cells["prompt"], foil) else foil.strip()
    spaced = _has_typed_space(cells["prompt"], target)
    return Item(key, prompt, target.strip(), spaced=spaced, foil=foil)


def _pair(key: str, cells: dict[str, str]) -> Item:
    for role in SENTENCES:
        check_prompt(cells[role], f"{role} sentence")
    return sentence_pair(key, cells["good"], cells["bad"])


def _with_other_cells(item: Item, cells: dict[str, str], labels: dict[str, str]) -> Item:
    """With its spans, parse and tags, and the cells of the columns that ``labels`` names."""
    tags = [str(tag) for tag in listed_in(cells["tags"] or cells["tag"], r"[,;|]")]
    if cells.get("parse") == "":
        raise CapError("The parse is empty. Fill it in, or choose a parser.")
    brackets = cells.get("parse", "")
    extras = tuple((label, cells[column]) for column, label in labels.items())
    for what, text in (("tags", "".join(tags)), ("parse", brackets), *extras):
        check_unicode(what, text)
    try:
        spans = spans_in(item.subject, cells.get("spans", ""))
    except CapError as error:
        if not item.whole:
            raise
        raise CapError(
            f"{error} Here the prompt is what both sentences begin with: {item.subject[:80]!r}."
        ) from None
    tagged = tuple(sorted(set(tags)))
    return replace(item, spans=spans, brackets=brackets, tags=tagged, extras=extras)
