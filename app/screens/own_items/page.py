"""Your items: upload a table of prompts, sweep it, and see this and earlier sweeps."""

from functools import partial

import streamlit as st

from cap_core.base.errors import CapError
from cap_core.base.notices import listening, tell
from cap_core.figures import labels
from cap_core.pooling.sweep.options import GIVEN_PARSES, SweepSettings
from cap_core.tables.reading import TableFile

from ...runtime import upload_sweeps
from ...runtime.access import listed_models
from ...runtime.upload_folders import KEPT_EACH, Workspace
from ...widgets import choice, state
from ...widgets.markup import notice
from ...widgets.reruns import explaining
from ...widgets.variant_form import VARIANTS, option_inputs
from ...widgets.waiting import progress_bar
from .finished_sweeps import choose_sweep, earlier_sweeps
from .uploaded_table import EXAMPLE, chosen_table, example, my_workspace, open_table, show_items

_FORMAT = """
A CSV, TSV, JSON or Excel file with these columns:

| Column | Holds |
|---|---|
| `prompt` | The text, up to the answer. A line break at its end is kept |
| `target` | The right answer, of any length. *Variants* say whether a space goes before it |
| `foil` (optional) | A wrong answer. The item is then right if its target is the likelier |
| `good`, `bad` | Two whole sentences, in place of the three columns above. The words that both \
begin with are pooled |
| `spans` (optional) | What to pool: `red herring \\| New York`, or characters, `0:11, 15:23` |
| `parse` (optional) | A bracketed tree of the prompt, used for phrases in place of the parser’s |
| `tags` (optional) | Labels to filter by, with commas between them |
| Any other | Kept, to split the items into groups by, or to say which items form a `pair` |

Only the items that the model answers correctly are pooled, at every layer, by max, mean and sum.
Those with no span of several tokens are counted apart. If a span would hold a prompt’s first token,
a start token goes before every prompt.
This page takes {0.items} items with {0.characters:,} characters in all, in {0.kilobytes:,} kB.
"""
_OWNERS = (
    "A table is kept until you delete it. Its sweeps are kept with your other results, which "
    "visitors see only if you set `CAP_SHARE_RESULTS=1`."
)
_VISITORS = (
    f"An item may have {upload_sweeps.VISITORS.longest} characters, and no controls are run. "
    f"The server keeps your last {KEPT_EACH} tables and sweeps for a day, and a cookie lets you "
    "back to them. Other visitors cannot see them, but whoever runs the server can read its files."
)
_CONTROLS = (
    "Also pool random spans, keep only the last token, and delete the spans. "
    "That takes about ten times as long, and shows whether a finding holds."
)
_STYLE = """<style>
.st-key-upload [data-testid="stFileUploaderDropzoneInstructions"] { display: none; }
</style>"""
"""Streamlit states a limit in whole megabytes, which is not a visitor's."""


def show() -> None:
    st.html(_STYLE)
    st.title("Your items")
    workspace = my_workspace()
    with st.container(border=True):
        for draw in (_show_form, _follow):
            with st.container():
                explaining(partial(draw, workspace))
    with st.container():
        explaining(partial(earlier_sweeps, workspace))
    with st.expander("Format and limits"):
        st.markdown(_FORMAT.format(upload_sweeps.limits_of(workspace)))
        st.markdown(_OWNERS if workspace.is_owners else _VISITORS)
        with st.container(horizontal=True):
            st.download_button("Download the example", example().data, example().name, "text/csv")
            st.button("Sweep it yourself", on_click=open_table, args=[EXAMPLE])


def _show_form(workspace: Workspace) -> None:
    if not (file := chosen_table(workspace)):
        return
    limits = upload_sweeps.limits_of(workspace)
    with st.container(), listening(lambda told: tell(told) if told.is_warning else None):
        # Only warnings are passed on, since the preview shows what the notes would say.
        items, columns = upload_sweeps.small_table(file, limits)
    preview = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        settings = _settings(workspace, file, columns)
        upload_sweeps.check_size(items := settings.worded(items), limits)
        out, last = (
            upload_sweeps.destination(workspace, file, settings),
            upload_sweeps.latest(workspace),
        )
        finished, busy = upload_sweeps.is_finished(out), bool(last and last.job.running)
        pressed = st.button("Run the sweep", type="primary", disabled=finished or busy)
    with preview:
        show_items(items, settings)
    memory = state.memory()
    if pressed:
        upload_sweeps.start(workspace, file, settings, out)
        memory["awaited"] = out
        st.rerun()
    # The list follows the form to a sweep that is done, unless a link or Back has named another.
    was = memory.get("form_sweep", out if state.get("sweep") else None)
    memory["form_sweep"] = out
    if finished and was != out:
        choose_sweep(workspace, out)


def _settings(workspace: Workspace, file: TableFile, columns: list[str]) -> SweepSettings:
    model = choice.one_listed(
        "Model",
        listed_models(),
        "model",
        accept_new_options=workspace.is_owners,
        flag="--model",
        width=280,
    )
    offered = ["given", "word", "phrase"] if "spans" in columns else ["word", "phrase"]
    names = {name: labels.LEVELS[name] for name in offered}
    level = choice.one_of("Pool", names, "level", flag="--level", size="large")
    with_controls = workspace.is_owners and choice.switch(
        "Controls", "controls", True, help=_CONTROLS, flag="--controls"
    )
    with st.popover("Variants", type="tertiary"):
        variants = option_inputs(VARIANTS)
    if level == "phrase" and "parse" in columns:
        variants["parser"] = GIVEN_PARSES
    return SweepSettings.checked(
        model=model,
        items=file.name,
        columns=file.columns,
        levels=[level],
        controls=with_controls,
        shard_size=8
        if workspace.is_owners
        else 2,  # small, as it gives way to Live only between them
        **variants,
    )


def _follow(workspace: Workspace) -> None:
    """The workspace's latest sweep, which goes on while its page is closed."""
    if not (last := upload_sweeps.latest(workspace)):
        return
    memory = state.memory()
    if last.job.running:
        memory["awaited"] = last.out
        _progress(last)
    elif last.job.result:
        if memory.pop("awaited", None) == last.out:
            choose_sweep(workspace, last.out)
    elif last.out in (memory.get("form_sweep"), memory.get("awaited")):
        if last.job.cancelled:
            notice("Stopped. Run it again to go on from where it was.")
        else:
            raise CapError(last.job.error)


@st.fragment(run_every=0.5)
def _progress(sweeping: upload_sweeps.RunningSweep) -> None:
    if not (job := sweeping.job).running:
        st.rerun()
    what, done, total = job.status
    text = f"Sweeping… {done / total:.0%}" if total else f"{what}…"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.html(progress_bar("Stopping…" if job.cancelled else text, done, total), width="content")
        st.button("Cancel", on_click=job.cancel)
    explaining(lambda: _repeat_warnings(sweeping))


def _repeat_warnings(sweeping: upload_sweeps.RunningSweep) -> None:
    for told in [told for told in sweeping.heard if told.is_warning]:
        tell(told)
