"""Your items: upload a table of prompts, and sweep it."""

from pathlib import Path
from typing import Any

import streamlit as st

from cap_core.corpora.item import Item
from cap_core.corpora.tables import TableFile
from cap_core.errors import CapError
from cap_core.pooling.choices import AVERAGE, PAPER_PROTOCOLS
from cap_core.results import controls
from cap_core.results.sweep_manifest import GIVEN_PARSES, SweepSettings
from cap_core.settings import ASSETS, PROGRAM
from cap_core.text.segment import RANDOM_LEVELS

from .. import labels, stored, upload
from ..access import is_owner, listed_models
from ..background import Job
from ..commands import comparing
from ..figures.controls import controls_figure
from ..parts.chart import chart
from ..parts.choice import one_of
from ..parts.markup import Html, links, notice, table, tag, token
from ..parts.variant_form import variant_form
from ..parts.waiting import progress_bar

_EXAMPLE = ASSETS / "example-items.csv"
_SHOWN = 6
_FORMAT = """
| Column | Holds |
|---|---|
| `prompt` | The text, up to the answer |
| `target` | The right answer. An item whose target is several tokens is counted and left out |
| `spans` (optional) | What to pool: `red herring \\| New York`, or characters, `0:11, 15:23` |
| `parse` (optional) | A bracketed tree of the prompt, used for phrases in place of the parser’s |
| `tags` (optional) | Labels to filter by, with commas between them |

Only the items that the model answers correctly are pooled, at every layer, by max, mean and sum,
and with the controls. The result is kept with your other results.
"""


def show() -> None:
    st.title("Your items")
    st.write("Give your own prompts and answers, and see which survive pooling at each layer.")
    owner, uploaded = is_owner(), None
    if owner:
        uploaded = st.file_uploader(
            "A CSV, TSV, JSON Lines or Excel table with the columns prompt and target",
            max_upload_size=upload.MAX_BYTES // 1_000_000,
        )
    file = TableFile(uploaded.name, uploaded.getvalue()) if uploaded else _example()
    try:
        _show_table(file, uploaded is None, owner)
    except CapError as error:
        notice(str(error), "error")
    with st.expander("The table’s format"):
        st.markdown(_FORMAT)
        st.download_button("Download the example", _example().data, _EXAMPLE.name, "text/csv")


def _example() -> TableFile:
    return TableFile(_EXAMPLE.name, _EXAMPLE.read_bytes())


def _show_table(file: TableFile, is_example: bool, owner: bool) -> None:
    items, columns = upload.small_table(file)
    shown = f"the first {_SHOWN} of {len(items):,}" if len(items) > _SHOWN else "all"
    st.caption(f"{'An example' if is_example else 'Your table'}: {shown} items.")
    st.html(table(["Prompt", "Target", "Tags"], map(_row, items[:_SHOWN]), "items"))
    if not owner:
        notice(
            "Only this app’s owner can run a sweep here. Try one prompt on the Live page, or "
            f"install CAP Explorer and run “{PROGRAM} sweep --items FILE”."
        )
        return

    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        settings = _settings(file, columns)
        out = upload.destination(file, settings)
        idle = not out.exists() and upload.running() is None
        if st.button("Run the sweep", type="primary", disabled=not idle):
            upload.start(file, settings, out)
            st.rerun()
    if job := upload.running():
        _progress(job)
    elif out.exists():
        _show_result(out)
    elif (ended := upload.job_for(out)) and ended.cancelled:
        notice("Stopped. Run it again to go on from where it was.")
    elif ended and ended.error:
        notice(ended.error, "error")


def _row(item: Item) -> list[str]:
    parts: list[str | Html] = []
    reached = 0
    for start, end in item.spans:
        parts += [
            item.prompt[reached:start],
            tag("span", item.prompt[start:end], cls="child right"),
        ]
        reached = end
    prompt = tag("span", parts, item.prompt[reached:], cls="prompt")
    return [prompt, token(item.target), ", ".join(item.tags)]


def _settings(file: TableFile, columns: list[str]) -> SweepSettings:
    model = st.selectbox(
        "Model",
        listed_models(),
        key="model",
        accept_new_options=True,
        bind="query-params",
        width=280,
    )
    offered = [*(["given"] if "spans" in columns else []), "word", "phrase"]
    level = one_of("Pool", {name: labels.LEVELS[name] for name in offered}, "level", size="large")
    with st.popover("Variants", icon=":material/science:", type="tertiary"):
        variants: dict[str, Any] = variant_form().settings()
    if level == "phrase" and "parse" in columns:
        variants["parser"] = GIVEN_PARSES
    return SweepSettings.checked(
        model=model,
        items=file.name,
        levels=[level, RANDOM_LEVELS[level]],
        protocols=[*PAPER_PROTOCOLS, "last"],
        shard_size=8,
        **variants,
    )


@st.fragment(run_every=0.5)
def _progress(job: Job[Path]) -> None:
    if not job.running:
        st.rerun()
    what, done, total = job.status
    text = f"Sweeping… {done / total:.0%}" if total else f"{what}…"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.html(progress_bar("Stopping…" if job.cancelled else text, done, total), width="content")
        st.button("Cancel", on_click=job.cancel)


def _show_result(out: Path) -> None:
    found = [sweep for sweep in stored.sweeps()[0] if sweep.entry.folder.path == out]
    for sweep in stored.readable(found):
        counts, right = sweep.manifest.counts, int(sweep.items["correct"].sum())
        st.header("The result")
        text = f"The model answers {right:,} of {counts.scored:,} items correctly."
        if counts.left_out:
            text += f" Left out, as the target is several tokens: {counts.left_out:,}."
        st.write(text)
        if not right:
            notice("Survival is undefined, because no item was answered correctly.")
            return
        pooled = next(level for level in RANDOM_LEVELS if sweep.has(level, AVERAGE))
        curve = controls.Series(sweep, pooled, AVERAGE)
        model, task, level = sweep.entry.label, sweep.entry.task, labels.LEVELS[curve.level]
        rows = controls.compare(curve, controls.find_controls(curve, []))
        names = {name: name.capitalize() for name in rows["series"]} | {controls.CURVE: level}
        chart(
            controls_figure(rows, names, AVERAGE, task, sweep.manifest.model.n_layers),
            rows,
            name="your-items",
            alt="The share of your items’ right answers that survive pooling, by layer",
            about=f"{model}, average of the protocols",
            commands=comparing(curve, []),
        )
        onward = {
            "See each item": labels.link("curves", models=model, tasks=task, levels=level),
            "Test it against the controls": labels.link("controls", model=model, task=task),
        }
        st.html(links(onward))
