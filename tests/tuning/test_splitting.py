"""Dev texts never leak into training."""

import pytest
import spacy

from spacy_tbsa.corpus.markup import parse_markup
from spacy_tbsa.corpus.records import Record
from spacy_tbsa.tuning.splitting import (
    remove_overlap,
    select_unseen,
    split_dev,
    split_folds,
    store_training_digests,
)

LOWER = [Record(f"Text number {number}") for number in range(200)]
UPPER = [Record(f"TEXT,  NUMBER {number}!") for number in range(200)]
REVIEW = parse_markup("Fine [view|+]. The [soup|-] was cold and far too salty. Kind [staff|+].")


def test_duplicates_share_a_split_and_keep_it_as_data_grows():
    train, dev = split_dev(LOWER)
    assert 25 < len(dev) < 55
    assert {*train, *dev} == {*LOWER}
    assert split_dev(LOWER + UPPER)[1] == dev + [UPPER[LOWER.index(record)] for record in dev]


def test_folds_are_balanced_and_keep_duplicates_together():
    for fold in split_folds(LOWER + UPPER, 4):
        assert len(fold) == 100
        assert [UPPER[LOWER.index(record)] for record in fold[:50]] == fold[50:]


@pytest.mark.parametrize(
    "dev_text",
    [
        "The soup was cold and far too salty.",
        "THE SOUP WAS COLD, AND FAR TOO SALTY",
        "soup was cold and far too salty",
        "We came at noon. The soup was cold and far too salty. We left.",
        "Sadly the soup was cold and far too salty for us",
    ],
)
def test_a_shared_sentence_is_removed_from_a_training_review(dev_text):
    expected = parse_markup("Fine [view|+]. Kind [staff|+].")
    assert remove_overlap([REVIEW], [Record(dev_text)]) == [expected]


def test_a_short_sentence_is_shared_only_if_it_is_a_whole_text():
    assert remove_overlap([REVIEW], [Record("Fine view. Bad bed.")]) == [REVIEW]
    assert "view" not in remove_overlap([REVIEW], [Record("Fine view!")])[0].text
    assert remove_overlap([Record("Kind staff")], [REVIEW]) == []


def test_a_shared_sentence_is_found_in_a_script_without_spaces():
    (record,) = remove_overlap(
        [Record("房间很干净也很安静。早餐不好。")], [Record("房间很干净也很安静")]
    )
    assert record.text == "早餐不好。"


def test_a_pipeline_recognises_the_sentences_of_its_training_reviews():
    nlp, new = spacy.blank("xx"), Record("Fine view. Bad bed.")
    store_training_digests(nlp, [REVIEW])
    assert select_unseen(nlp, [REVIEW, Record("The soup was cold and far too salty"), new]) == [new]
