"""Your items: upload a table of prompts, and sweep it."""

from pathlib import Path

import streamlit as st

from cap_core.analysis import controls
from cap_core.base.errors import CapError
from cap_core.base.notices import listening, tell, warn
from cap_core.base.settings import ASSETS, PROGRAM
from cap_core.base.tables.reading import TableFile
from cap_core.corpora.items import Item
from cap_core.corpora.own_items import NEEDED, OPTIONAL
from cap_core.spec.pooling import AVERAGE, PAPER_PROTOCOLS
from cap_core.spec.sweep import GIVEN_PARSES, SweepSettings
from cap_core.text.doubts import warn_of_spans
from cap_core.text.joints import JOINTS, continuation
from cap_core.text.segment import RANDOM_LEVELS

from .. import labels
from ..data import sweeps
from ..figures.controls import controls_figure
from ..parts.chart import chart
from ..parts.choice import one_of
from ..parts.commands import comparing
from ..parts.markup import Html, links, notice, table, tag
from ..parts.table_preview import choose_columns
from ..parts.variant_form import VARIANTS, option_inputs
from ..parts.waiting import progress_bar
from ..runtime import upload
from ..runtime.access import is_owner, listed_models
from ..runtime.background import Job

_EXAMPLE = ASSETS / "example-items.csv"
_SHOWN = 6
_FORMAT = """
| Column | Holds |
|---|---|
| `prompt` | The text, up to the answer. A line break at its end is kept |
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
            "A CSV, TSV, JSON or Excel table of prompts and their targets",
            max_upload_size=upload.MAX_BYTES // 1_000_000,
        )
    file = TableFile(uploaded.name, uploaded.getvalue()) if uploaded else _example()
    try:
        roles = [role for role in OPTIONAL if role != "tag"]
        chosen = choose_columns(upload.bounded(file), NEEDED, roles) if uploaded else file
        if chosen:
            _show_table(chosen, uploaded is None, owner)
    except CapError as error:
        notice(str(error), "error")
    with st.expander("The table’s format"):
        st.markdown(_FORMAT)
        st.download_button("Download the example", _example().data, _EXAMPLE.name, "text/csv")


def _example() -> TableFile:
    return TableFile(_EXAMPLE.name, _EXAMPLE.read_bytes())


def _show_table(file: TableFile, is_example: bool, owner: bool) -> None:
    with listening(
        lambda told: tell(told) if told.is_warning else None
    ):  # the preview says the rest
        items, columns = upload.small_table(file)
    preview = st.container()
    if not owner:
        _show_items(items, SweepSettings(items=file.name), is_example)
        notice(
            "Only this app’s owner can run a sweep here. Try one prompt on the Live page, or "
            f"install CAP Explorer and run “{PROGRAM} sweep --items FILE”."
        )
        return

    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        settings = _settings(file, columns)
        out = upload.destination(file, settings)
        finished = upload.is_finished(out)
        idle = not finished and upload.running() is None
        if st.button("Run the sweep", type="primary", disabled=not idle):
            upload.start(file, settings, out)
            st.rerun()
    with preview:
        _show_items(settings.worded(items), settings, is_example)
    if job := upload.running():
        _progress(job)
    elif finished:
        _show_result(out)
    elif (ended := upload.job_for(out)) and ended.cancelled:
        notice("Stopped. Run it again to go on from where it was.")
    elif ended and ended.error:
        notice(ended.error, "error")


def _show_items(items: list[Item], settings: SweepSettings, is_example: bool) -> None:
    shown = f"the first {_SHOWN} of {len(items):,}" if len(items) > _SHOWN else "all"
    between = JOINTS[settings.joint]
    joint = f"Between a prompt and its target goes {between}. Change that under Variants."
    about = "The target opens the model’s reply." if settings.chat_template else joint
    whose = "An example" if is_example else "Your table"
    st.html(tag("small", f"{whose}: {shown} items, with each target in bold. {about}"))
    head = ["Prompt and target", *["Tags"] * any(item.tags for item in items)]
    st.html(table(head, (_row(item, settings)[: len(head)] for item in items[:_SHOWN]), "items"))
    warn_of_spans([item.prompt for item in items], settings.levels, settings.parser)


def _row(item: Item, settings: SweepSettings) -> list[str]:
    parts: list[str | Html] = []
    reached, shift = 0, item.subject_span[0]
    for start, end in ((a + shift, b + shift) for a, b in item.spans):
        parts += [
            item.prompt[reached:start],
            tag("span", item.prompt[start:end], cls="child right"),
        ]
        reached = end
    rest = item.prompt[reached:].replace("\n", "↵")
    written = continuation(item.prompt, item.spaced_target, settings.joint)
    target = tag("b", f" → {item.target}" if settings.chat_template else written)
    return [tag("span", parts, rest, target, cls="prompt"), ", ".join(item.tags)]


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
        variants = option_inputs(VARIANTS)
    if level == "phrase" and "parse" in columns:
        variants["parser"] = GIVEN_PARSES
    return SweepSettings.checked(
        model=model,
        items=file.name,
        columns=file.columns,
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
    found = [sweep for sweep in sweeps.sweeps()[0] if sweep.entry.folder.path == out]
    for sweep in sweeps.readable(found):
        counts, right = sweep.manifest.counts, int(sweep.items["correct"].sum())
        st.header("The result")
        for warning in sweep.manifest.warnings:
            warn(warning)
        text = f"The model answers {right:,} of {counts.scored:,} items correctly."
        if counts.left_out:
            text += f" Left out, as the target is several tokens: {counts.left_out:,}."
        st.write(text)
        if not right:
            notice("Survival is undefined, because no item was answered correctly.")
            return
        pooled = next(level for level in RANDOM_LEVELS if sweep.has(level, AVERAGE))
        curve = controls.SweepCurve(sweep, pooled, AVERAGE)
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
