"""Your items: upload a table of prompts, and sweep it."""

from pathlib import Path

import streamlit as st

from cap_core.analysis import controls
from cap_core.base.errors import CapError
from cap_core.base.notices import listening, tell, warn
from cap_core.base.settings import ASSETS, PROGRAM
from cap_core.base.tables.reading import TableFile
from cap_core.corpora.items import Item
from cap_core.corpora.own_items import NEEDED, OPTIONAL, SENTENCES, find_items
from cap_core.spec.pooling import AVERAGE
from cap_core.spec.sweep import GIVEN_PARSES, SweepSettings
from cap_core.text.doubts import warn_of_spans
from cap_core.text.joints import AS_TYPED, JOINTS, continuation
from cap_core.text.prompts import MASK

from .. import labels
from ..data import comparisons, sweeps
from ..data.sweeps import StoredSweep
from ..parts.choice import one_measure, one_of
from ..parts.commands import comparing
from ..parts.control_charts import control_charts, panels, series_names, show_findings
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
| `target` | The right answer, of any length |
| `foil` (optional) | A wrong answer. The item is then right if its target is the likelier |
| `good`, `bad` | Two whole sentences, in place of the three columns above |
| `spans` (optional) | What to pool: `red herring \\| New York`, or characters, `0:11, 15:23` |
| `parse` (optional) | A bracketed tree of the prompt, used for phrases in place of the parser’s |
| `tags` (optional) | Labels to filter by, with commas between them |

Only the items that the model answers correctly are pooled, at every layer, by max, mean and sum.
The result is kept with your other results, and so are the table’s other columns.
"""
_CONTROLS = (
    "Also pool random spans, keep only the last token, delete the spans, and add a start token. "
    "That takes about ten times as long, and shows whether a finding holds."
)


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
        if chosen := _with_roles(upload.bounded(file)) if uploaded else file:
            _show_table(chosen, uploaded is None, owner)
    except CapError as error:
        notice(str(error), "error")
    with st.expander("The table’s format"):
        st.markdown(_FORMAT)
        st.download_button("Download the example", _example().data, _EXAMPLE.name, "text/csv")


def _example() -> TableFile:
    return TableFile(_EXAMPLE.name, _EXAMPLE.read_bytes())


def _with_roles(file: TableFile) -> TableFile | None:
    kinds = {"A prompt and its answer": NEEDED, "A good and a bad sentence": SENTENCES}
    likely = list(kinds)[find_items(file)[1] == SENTENCES]
    chosen = st.segmented_control("Each row holds", list(kinds), default=likely, required=True)
    needed = kinds[chosen or likely]
    unused = {"tag", *["foil"] * (needed == SENTENCES)}
    return choose_columns(file, needed, [role for role in OPTIONAL if role not in unused])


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
    about = "The words that both sentences begin with are pooled." if items[0].whole else about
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
    written = continuation(
        item.prompt, item.spaced_target, AS_TYPED if item.whole else settings.joint
    )
    apart = settings.chat_template or MASK in item.prompt
    target = tag("b", f" → {item.target}" if apart else written)
    foil = item.foil and tag("small", f" not {item.foil.strip()}")
    return [tag("span", parts, rest, target, foil, cls="prompt"), ", ".join(item.tags)]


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
    with_controls = st.toggle("Controls", True, key="controls", bind="query-params", help=_CONTROLS)
    with st.popover("Variants", icon=":material/science:", type="tertiary"):
        variants = option_inputs(VARIANTS)
    if level == "phrase" and "parse" in columns:
        variants["parser"] = GIVEN_PARSES
    return SweepSettings.checked(
        model=model,
        items=file.name,
        columns=file.columns,
        levels=[level],
        targets="all",
        controls=with_controls,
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
    for told in [told for told in upload.heard if told.is_warning]:
        notice(told.text, "warning")


def _show_result(out: Path) -> None:
    found = [sweep for sweep in sweeps.sweeps()[0] if sweep.entry.folder.path == out]
    for sweep in sweeps.readable(found):
        counts, right = sweep.manifest.counts, int(sweep.items["correct"].sum())
        st.header("The result")
        for warning in sweep.manifest.warnings:
            warn(warning)
        st.write(f"The model answers {right:,} of {counts.scored:,} items correctly.")
        _show_left_out(sweep)
        if not right:
            notice("Survival is undefined, because no item was answered correctly.")
            return
        pooled = sweep.manifest.settings.levels[-1]
        curve = controls.SweepCurve(sweep, pooled, AVERAGE)
        model, task, level = sweep.entry.label, sweep.entry.task, labels.LEVELS[pooled]
        others = list(controls.find_controls(curve, []).items())
        show_findings(comparisons.findings(curve, others))
        groups = panels(comparisons.compare(curve, others, None), None, task)
        about, measure = f"{model}, average of the protocols", one_measure([sweep])
        control_charts(curve, groups, series_names(level), measure, about, comparing(curve, []))
        onward = {
            "See each item": labels.link(
                "curves", models=model, tasks=task, levels=level, point="true"
            ),
            "Test it against the controls": labels.link(
                "controls", model=model, task=task, level=pooled
            ),
        }
        st.html(links(onward))


def _show_left_out(sweep: StoredSweep) -> None:
    if sweep.manifest.lists_left_out and len(rows := sweep.entry.folder.read("left_out")):
        with st.expander(f"Left out: {labels.count(len(rows), 'item')}"):
            head = ["Item", "Prompt", "Target", "Reason"]
            st.html(table(head, rows.to_numpy().tolist(), "lined"))
