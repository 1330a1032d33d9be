"""The pages, grouped by the visitor's question."""

QUESTIONS = {
    "Overview": {"overview": "Overview"},
    "Tour": {"tour": "Tour"},
    "Does my answer survive?": {"live": "Live", "items": "Your items"},
    "What breaks, and why?": {
        "curves": "Layer curves",
        "controls": "Controls",
        "information": "Information",
    },
    "Is a phrase its parts?": {
        "probes": "Probes",
        "types": "Phrase types",
        "sentence": "Your sentence",
    },
    "Is it an idiom?": {"score": "Score phrases", "people": "People and models", "try": "Try it"},
    "Do the papers hold?": {"replication": "Replication"},
    "Studies": {"studies": "Studies"},
}
"""Each entry of the menu, with the path and title of its views. It opens on the first."""
TITLES = {path: title for views in QUESTIONS.values() for path, title in views.items()}
