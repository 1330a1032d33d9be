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
    whole = {*NEEDED}.isdisjoint(table.columns) and not _hinted(table, "prompt")
    whole = whole and all(_hinted(table, role) for role in SENTENCES)
    return table, SENTENCES if whole or {*SENTENCES} == _roles(table) else NEEDED


def iter_items(file: TableFile, needed: Sequence[str] = ()) -> Iterator[Item]:
    """The same as ``read_items``, for a caller that may stop early."""
    table, own = find_items(file)
    paired = own == NEEDED and not {*NEEDED} <= {*table.columns} and _hinted(table, "foil")
    table.require([*own, *["foil"] * (paired and len(table.header) > 2), *needed])
    roles = [*own, *needed, "tags", "tag"]
    if own == NEEDED and is_filled(table, "foil"):
        roles.append("foil")
    unkept = {*roles, *OPTIONAL, IGNORE}
    others = (
        at for at, name in enumerate(table.columns) if table.header[at] and name not in unkept
    )
    kept = [at for at in others if at not in table.sheet.faults][:_MOST_KEPT]
    table.report([*roles, *OPTIONAL[1:]], kept=kept)

    key, names = 0, {f"#{at}": table.labels[at] for at in kept}
    table = table.assuming(dict(zip(names, kept, strict=True)))
    verbatim = () if own == SENTENCES else [role for role in (*NEEDED, "foil") if role in roles]
    for key, (number, cells) in enumerate(table.records([*roles, *names], verbatim), 1):
        try:
            item = _pair(str(key), cells) if own == SENTENCES else _item(str(key), cells)
            yield _with_more(item, cells, names)
        except CapError as error:
            raise table.error(number, error) from None
    if not key:
        raise CapError(f"{file.name} has no items. Add rows with a prompt and a target.")


def is_filled(table: Table, role: str) -> bool:
    return role in table.columns and any(cells[role] for _, cells in table.records([role]))


def texts_of(table: Table) -> Iterator[str]:
    """Each row's prompt, or its good sentence."""
    role = "prompt" if "prompt" in table.columns else "good"
    return (cells[role] for _, cells in table.records([role]))


def _roles(table: Table) -> set[str]:
    return {*NEEDED, *SENTENCES}.intersection(table.columns)


def _hinted(table: Table, role: str) -> bool:
    return role not in table.chosen and any(hint(role, column_name(c)) for c in table.header[:1000])


def _item(key: str, cells: dict[str, str]) -> Item:
    before = cells["prompt"]

    def spaced(after: str) -> bool:
        """Space at both ends of a cell is padding, which says nothing about the joint."""
        return before[-1:] == " " != before[:1] or after[:1] == " " != after[-1:]

    prompt, target, foil = before.lstrip().rstrip(" \t"), cells["target"], cells.get("foil", "")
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
    foil = foil and " " * spaced(foil) + foil.strip()
    return Item(key, prompt, target.strip(), spaced=spaced(target), foil=foil)


def _pair(key: str, cells: dict[str, str]) -> Item:
    for role in SENTENCES:
        check_prompt(cells[role], f"{role} sentence")
    return sentence_pair(key, cells["good"], cells["bad"])


def _with_more(item: Item, cells: dict[str, str], others: dict[str, str]) -> Item:
    tags = [str(tag) for tag in listed_in(cells["tags"] or cells["tag"], r"[,;|]")]
    if cells.get("parse") == "":
        raise CapError("The parse is empty. Fill it in, or choose a parser.")
    brackets, extras = cells.get("parse", ""), tuple((n, cells[at]) for at, n in others.items())
    for what, text in (("tags", "".join(tags)), ("parse", brackets), *extras):
        check_unicode(what, text)
    try:
        spans = spans_in(item.subject, cells.get("spans", ""))
    except CapError as error:
        shared = f" Here the prompt is what both sentences begin with: {item.subject[:80]!r}."
        raise CapError(f"{error}{shared * item.whole}") from None
    tagged = tuple(sorted(set(tags)))
    return replace(item, spans=spans, brackets=brackets, tags=tagged, extras=extras)
