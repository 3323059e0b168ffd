from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from result_factory import (
    create_empty,
    create_opinion,
    create_request,
    create_results,
    create_target,
)

from spacy_tbsa import summarize
from spacy_tbsa.errors import TbsaError


def count_targets(*targets, **options):
    summary = summarize(create_results(*map(create_target, targets)), **options)
    return dict(zip(summary["target"], summary["mentions"], strict=True))


def test_counts_mentions_and_reviews_commonest_first():
    frame = create_results(
        create_target("app", "negative"),
        create_target(row=2),
        create_target(row=2),
        create_target(polarity="neutral"),
        create_target(polarity="negative"),
        create_empty(),
    )
    summary = summarize(frame)
    assert " ".join(summary) == "target mentions reviews positive neutral negative net"
    assert summary.to_numpy().tolist() == [
        ["sound", 4, 3, 2, 1, 1, 0.25],
        ["app", 1, 1, 0, 0, 1, -1],
    ]


@pytest.mark.parametrize(
    "spellings",
    [
        ["battery", "Battery", "BATTERIES"],
        ["ear pads", "ear pads", "Ear  pad", "ear-pads"],
        ["lens", "lenses"],
        ["mice", "mouse"],
        ["GPS", "GPS", "gps"],
        ["GP", "GP", "GPs"],
        ["shelf", "shelves"],
    ],
)
def test_variants_merge_under_the_commonest_spelling(spellings):
    assert count_targets(*spellings) == {spellings[0]: len(spellings)}


def test_different_words_stay_apart():
    words = ["glass", "glasses", "new", "news", "bass", "base", "battery", "battery life"]
    words += ["GPS", "GP", "iOS", "IO", "goods", "good", "shorts", "short"]
    assert count_targets(*words) == dict.fromkeys(words, 1)


def test_aliases_cover_case_and_plurals_and_can_split_a_merge():
    aliases = {"Money": ["cost", "fees"], "OS": "windows", "glazing": "window"}
    targets = ["Costs", "fee", "money", "Windows", "window", "app"]
    assert count_targets(*targets, aliases=aliases) == {"Money": 3, "OS": 1, "glazing": 1, "app": 1}


def test_the_example_aliases_file():
    path = Path(__file__).parents[2] / "examples" / "aliases.txt"
    assert count_targets("ear pads", "Fit", aliases=path) == {"comfort": 2}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"# note\nprice cost", "line 2: expected"),
        (b"price: cost\nfee: Cost", "'cost' is under 'price' and 'fee'"),
        ("café: bar\nthé: tea\n".encode() + b"a: \xff", "line 3: not valid text"),
    ],
)
def test_bad_aliases(tmp_path, content, message):
    (tmp_path / "aliases.txt").write_bytes(content)
    with pytest.raises(TbsaError, match=message):
        count_targets("price", aliases=tmp_path / "aliases.txt")


@pytest.mark.parametrize("name", ["mentions", "net", "target_name", "segment"])
def test_a_group_column_may_share_a_name_with_the_summary(name):
    summary = summarize(create_results(create_target(**{name: "a"})), by=name)
    assert summary.columns.is_unique
    assert summary.iloc[0].tolist() == ["sound", "a", 1, 1, 1, 0, 0, 1]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_a_file_gives_the_same_summary_as_its_frame(tmp_path, suffix):
    frame = create_results(
        create_target("NA", shop="007"), create_target("null", shop="7"), create_empty(shop="x")
    )
    path = tmp_path / f"results.{suffix}"
    if suffix == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        getattr(frame, f"to_{suffix}")(path, index=False)
    pd.testing.assert_frame_equal(summarize(path, by="shop"), summarize(frame, by="shop"))


def test_the_apostrophe_before_a_formula_is_undone_only_in_csv(tmp_path):
    frame = create_results(create_target("'@support"))
    frame.to_csv(tmp_path / "results.csv", index=False)
    frame.to_parquet(tmp_path / "results.parquet")
    assert summarize(tmp_path / "results.csv")["target"].tolist() == ["@support"]
    assert summarize(tmp_path / "results.parquet")["target"].tolist() == ["'@support"]


def test_topic_level_counts_every_kind_of_finding_and_target_level_only_targets():
    frame = create_results(
        create_target("price", "negative", "steep"),
        create_opinion("Overpriced", row=1),
        create_target("price"),
        create_request("lower the price"),
        create_empty(row=5),
    )
    assert summarize(frame)[["target", "mentions"]].to_numpy().tolist() == [["price", 2]]
    assert summarize(frame, level="topic").to_dict("records") == [
        {
            "topic": "price",
            "mentions": 4,
            "reviews": 3,
            "positive": 1,
            "neutral": 0,
            "negative": 2,
            "net": pytest.approx(-1 / 3),
            "requests": 1,
            "praise_share": 0.25,
            "complaint_share": 0.25,
        }
    ]


def test_several_group_columns_are_all_used():
    rows = [create_target(shop=shop, size=size) for shop in "ab" for size in ("10", "9")]
    summary = summarize(create_results(*rows), by=["shop", "size"])
    groups = summary[["shop", "size"]].to_numpy().tolist()
    assert groups == [["a", "9"], ["a", "10"], ["b", "9"], ["b", "10"]]


@pytest.mark.parametrize("groups", [["1.9", "1.10", "2.0"], ["-2", "-1", "4.25", "4.5", "10"]])
def test_groups_are_in_natural_order(groups):
    frame = create_results(*(create_target(group=group) for group in reversed(groups)))
    assert summarize(frame, by="group")["group"].tolist() == groups


def test_concatenated_results_keep_their_own_dates():
    exports = [create_results(create_target(day=day)) for day in ("2026-01-03", "2026-02-03")]
    summary = summarize(pd.concat(exports), date="day")
    assert summary["period"].astype(str).tolist() == ["2026-01", "2026-02"]


def test_relative_dates_count_from_the_export_date():
    frame = create_results(create_target(day="3 weeks ago"))
    summary = summarize(frame, date="day", export_date="2026-03-10")
    assert summary["period"].astype(str).tolist() == ["2026-02"]
    with pytest.raises(TbsaError, match="--export-date"):
        summarize(frame, date="day")


def test_results_without_kind_and_language_give_the_same_summary():
    frame = create_results(create_target(), create_target("app", "negative"), create_empty())
    expected = summarize(frame, level="topic")
    actual = summarize(frame.drop(columns=["kind", "language"]), level="topic")
    pd.testing.assert_frame_equal(actual, expected)


def test_no_targets_give_an_empty_summary():
    frame = create_results(create_empty(shop="a", day="2026-01-03"))
    assert summarize(frame, by="shop", date="day").empty
    assert summarize(frame.iloc[:0], by="shop", date="day").empty
    assert summarize(frame, level="topic", by="shop", date="day").empty
    assert summarize(frame.iloc[:0], level="topic").empty


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (pd.DataFrame({"review": ["Good."]}), {}, "spacy-tbsa analyze"),
        (
            create_results(create_target(), create_target(polarity="good")),
            {},
            "Result 2: polarity .* not 'good'",
        ),
        (create_results(create_target(kind="wish")), {}, "Result 1: kind .* not 'wish'"),
        (create_results(create_target()), {"level": "word"}, "level must be"),
        (create_results(create_target()), {"topics": {"a": "b"}}, "level='topic'"),
        (create_results(create_target()), {"period": "week"}, "--date"),
        (create_results(create_target()), {"date_order": "dmy"}, "--date"),
        (create_results(create_target()), {"aliases": {"price": [5]}}, "must be text"),
        (["Good."], {}, "not a list"),
        (create_results(create_target(row="x")), {}, "Result 1: row"),
        (create_results(create_target(shop="a")), {"by": "store"}, "no column 'store'.*'shop'"),
        (create_results(create_target(score_input=5)), {"by": "score"}, "'score_input'"),
    ],
)
def test_bad_results_and_columns(frame, options, message):
    with pytest.raises(TbsaError, match=message):
        summarize(frame, **options)


@settings(max_examples=10)
@given(
    st.lists(
        st.builds(
            create_target,
            target=st.text("aAs -é", min_size=1, max_size=4),
            polarity=st.sampled_from(["positive", "neutral", "negative"]),
            shop=st.sampled_from(["a", "b", "", None, 7]),
            day=st.sampled_from(["2026-01-03", "2026-02-03", "soon", None]),
        ),
        max_size=20,
    )
)
def test_every_mention_is_counted_once_in_any_order(rows):
    frame = create_results(create_target(shop="a", day="2026-01-03"), *rows)
    before = frame.copy()
    summary = summarize(frame, by="shop", date="day")
    for polarity in ("positive", "neutral", "negative"):
        assert summary[polarity].sum() == (frame["polarity"] == polarity).sum()
    pd.testing.assert_frame_equal(summarize(frame[::-1]), summarize(frame))
    pd.testing.assert_frame_equal(frame, before)
