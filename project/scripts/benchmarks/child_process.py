"""Stream a file through a new pipeline, and print the seconds until the first result.

Arguments: the name of a bundled model, or "blank" for none, and a file with one text per line.
"""

import sys
from pathlib import Path
from time import perf_counter

import spacy

if __name__ == "__main__":
    model, path = sys.argv[1:]
    nlp = spacy.blank("en")
    with Path(path).open(encoding="utf8") as file:
        texts = map(str.rstrip, file)
        start_time = perf_counter()
        if model != "blank":
            nlp.add_pipe("span_tbsa", config={"weights": model})
        nlp(next(texts))
        print(perf_counter() - start_time)
        for _ in nlp.pipe(texts):
            pass
