"""Work out the first screen's examples."""

from cap_core.base.progress import Progress, silent
from cap_core.inside.heads import find_heads
from cap_core.inside.meaning import read_meanings
from cap_core.inside.merges import find_merges
from cap_core.inside.options import HeadsOptions, MeaningOptions
from cap_core.inside.phrase_ranges import is_one_token, model_phrases, parser_phrases
from cap_core.inside.tree import token_tree
from cap_core.models.files import fetch_model
from cap_core.models.loading import load_model
from cap_core.parsers.spacy_parser import default_parser
from cap_core.recipes.tree_examples import TreeExample, TreeSettings


def make_tree_example(
    settings: TreeSettings, device: str = "auto", progress: Progress = silent
) -> TreeExample:
    fetch_model(settings.model, progress)
    parser = default_parser(progress)
    progress(f"Looking inside “{settings.text}”", 0, None)
    model, text = load_model(settings.model, device=device), settings.text
    merges, [parse] = find_merges(model, text), parser.parse([text])

    tokens = [leaf.characters for leaf in token_tree(merges).leaves() if leaf.text]
    in_trees = {node.characters for node in model_phrases(merges)}
    in_trees.update(parser_phrases(merges, parse))
    phrases = sorted(p for p in in_trees | {settings.characters} if not is_one_token(merges, p))
    last = read_meanings(model, text, tokens)
    mean = read_meanings(model, text, phrases, MeaningOptions(protocol="mean"))
    asked = HeadsOptions(answer=settings.answer)
    return TreeExample(
        settings=settings,
        revision=model.info.revision,
        parser=parser.name,
        parse=parse,
        merges=merges,
        last={end: meaning for (_, end), meaning in zip(tokens, last, strict=True)},
        mean=tuple(zip(phrases, mean, strict=True)),
        heads=tuple((phrase, find_heads(model, text, phrase, asked)) for phrase in phrases),
    )
