"""The ``fit-score`` command."""

from typing import Annotated

from typer import Argument

from . import options
from .terminal import print_table, say, show_progress


def fit_score(
    model: Annotated[str, Argument(help="An encoder, as a hub name or a folder.")],
    device: options.Device = "auto",
) -> None:
    """Fit the weights that score and idioms need for another encoder, and test them."""
    import pandas as pd

    from cap_core.literalness import shipping

    with show_progress() as progress:
        file, results = shipping.fit_score(model, device, progress)
    say(f"The weights are in {file}. The commands score and idioms now take this --model.")
    print_table(pd.DataFrame(result.model_dump() for result in results))
