# /// script
# requires-python = ">=3.11,<3.14"
# dependencies = ["gensim>=4.4"]
# ///
"""Train word2vec. `uv run --script` runs this, because gensim has no build for Python 3.14.

Arguments: a file with one tokenised text per line, the output path, the vector width and the
minimum word count.
"""

import sys

from gensim.models import Word2Vec
from gensim.models.word2vec import LineSentence

if __name__ == "__main__":
    text_path, output_path, width, min_count = sys.argv[1:]
    # One worker per core is faster, but gives different vectors on every run.
    model = Word2Vec(
        LineSentence(text_path), vector_size=int(width), min_count=int(min_count), workers=1
    )
    model.wv.save_word2vec_format(output_path, binary=True)
