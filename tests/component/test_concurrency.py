import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pytest
import torch
from support import REVIEW, create_pipeline, describe_targets

TWO_PROCESSES = """
import multiprocessing, sys, spacy

def describe_docs(docs):
    return [[(s.text, s._.polarity, str(s._.opinion)) for s in d.spans["targets"]] for d in docs]

if __name__ == "__main__":
    multiprocessing.set_start_method(sys.argv[1])
    nlp = spacy.blank("en")
    nlp.add_pipe("span_tbsa")
    texts = ["The pizza was amazing.", "", "The waiter was rude. " * 40] * 4
    expected = describe_docs(map(nlp, texts))
    assert expected[0] and describe_docs(nlp.pipe(texts, n_process=2, batch_size=3)) == expected
"""


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_two_processes_after_a_call_in_the_parent(tmp_path, method):
    script = tmp_path / "script.py"
    script.write_text(TWO_PROCESSES)
    subprocess.run([sys.executable, script, method], check=True, timeout=300)


def test_threads_share_a_pipeline_from_its_first_call():
    texts = [f"{REVIEW} " * count for count in (1, 2, 400, 3)] * 4
    threads = torch.get_num_threads()
    with ThreadPoolExecutor(4) as pool:
        docs = list(pool.map(create_pipeline(), texts))
    assert [*map(describe_targets, docs)] == [*map(describe_targets, map(create_pipeline(), texts))]
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(torch.get_num_threads).result() == torch.get_num_threads() == threads


def test_one_sentence_runs_on_the_calling_thread_without_torch(bundled, monkeypatch):
    expected = describe_targets(bundled(REVIEW))
    monkeypatch.delattr(threading.Thread, "start")
    monkeypatch.delattr(torch, "set_num_threads")
    monkeypatch.delattr(torch, "as_tensor")
    assert describe_targets(bundled(REVIEW)) == expected


def test_memory_zones_from_the_first_call():
    nlp, seen = create_pipeline(), []
    for _ in range(2):
        with nlp.memory_zone():
            seen.append(describe_targets(nlp(REVIEW)))
    assert seen == [describe_targets(nlp(REVIEW))] * 2


def test_a_long_stream_keeps_nothing():
    nlp = create_pipeline()
    stream = nlp.pipe("Great pizza" for _ in range(100_000))

    def count_targets(count):
        return sum(len(doc.spans["targets"]) for doc in islice(stream, count))

    assert count_targets(90_000) == 90_000
    tracemalloc.start()
    assert count_targets(2_500) == 2_500
    early = tracemalloc.get_traced_memory()[0]
    assert count_targets(7_000) == 7_000
    late = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert late < early * 1.2
