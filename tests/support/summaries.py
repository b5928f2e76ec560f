"""A scripted overview of the pull request in `pulls.py`."""

from tests.support.pulls import seeing

OVERVIEW = {
    "purpose": "Carts get an average, and lists get pages.",
    "walkthrough": [
        {"paths": ["page.py"], "text": "Takes the first page."},
        {"paths": ["cart.py"], "text": "Averages the cart."},
    ],
    "look_at": [{"paths": ["cart.py"], "text": "Decide what an empty cart means."}],
}


def summarizing(overview, *findings):
    return lambda task, prompt: overview if task["role"] == "summarizer" else seeing(*findings)(task, prompt)
