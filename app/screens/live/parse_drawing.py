"""A parse drawn as nested brackets over its words."""

from cap_core.text.tree import Constituent, Parse, at_depth

from ...widgets.markup import Html, scrolling, tag


def tree(text: str, parse: Parse, marked_depth: int | None) -> Html:
    marked = {id(node) for node in at_depth(parse, marked_depth)} if marked_depth else set()

    def draw(node: Constituent) -> Html:
        inside = [draw(child) for child in node.children]
        word = tag("div", text[node.start : node.end], cls="word")
        return tag(
            "div",
            tag("div", node.label, cls="label"),
            tag("div", inside, cls="children") if inside else word,
            cls=f"node{'' if inside else ' leaf'}{' marked' if id(node) in marked else ''}",
        )

    return scrolling(
        tag("div", map(draw, parse), cls="tree", role="figure", aria_label="Parse tree")
    )
