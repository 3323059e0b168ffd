"""Choosing text columns, and making column names distinct."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_tbsa.errors import TbsaError
from spacy_tbsa.tables import choose_text_column, choose_text_columns, deduplicate_names

REPLY = "Thank you for your kind words and we hope that we will see you here again soon"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("review_id,Review Text\na1,Great\n", "Review Text"),
        ("title,body\nA very good phone,The screen is sharp\n", "body"),
        ("what they said,city\nThe room was clean and quiet,New York\n", "what they said"),
        ("id,review\n", "review"),
        (f"product_title,review\n{REPLY},Great sound\n", "review"),
        ("title,hotel_review\nA very good stay,The room was clean\n", "hotel_review"),
        (f"review,owner_response\nGreat food,{REPLY}\n", "review"),
        (f"content,replyContent\nGood,{REPLY}\n", "content"),
        ("id,response\n1,The room was clean\n", "response"),
        ("reviews,text\n12,Good\n", "text"),
        ("编号,留言\n1,这家餐厅的菜很好吃\n", "留言"),
    ],
)
def test_an_evident_text_column_is_chosen(read_content, content, expected):
    table = read_content(content)
    assert table.columns[choose_text_column(table)] == expected


@pytest.mark.parametrize(
    "content",
    [
        "pros,cons\nThe pay is good,The hours are very long\n",
        f"review,comment\nThe pay is good,{REPLY}\n",
        f"Bewertung,Antwort\nSehr gutes Essen,{REPLY}\n",
        f"said,owner_response\nGreat food,{REPLY}\n",
        f"stay,agent_message\nThe room was clean,{REPLY}\n",
        "question_text,response\nHow was your stay?,The room was clean\n",
        "feedback,details\npositive,The room was very clean\n",
    ],
)
def test_two_plausible_columns_are_both_named(read_content, content):
    table = read_content(content)
    with pytest.raises(TbsaError, match="--text-column") as error:
        choose_text_column(table)
    assert all(repr(name) in str(error.value) for name in table.columns)


def test_columns_are_found_in_any_case_and_read_once(read_content):
    table = read_content("id,pros,cons\n1,Good pay,Long hours\n")
    assert choose_text_columns(table, ["Cons", "pros", "cons"]) == [2, 1]
    with pytest.raises(TbsaError, match="no column 'text'"):
        choose_text_column(table, "text")


@given(st.lists(st.sampled_from(["a", "a_2", "score", "score_input", "score_input_2"])))
def test_renaming_keeps_every_column_and_every_unique_name(names):
    renamed = deduplicate_names(names, ["score"])
    assert len({"score", *renamed}) == len(names) + 1
    assert all(renamed[names.index(name)] == name for name in names if name != "score")
