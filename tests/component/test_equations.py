"""The vectorised layers against a slow, literal transcription of the equations."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from spacy_tbsa.nn.bilstm import BiLSTMLayer
from spacy_tbsa.nn.dropout import Dropout
from spacy_tbsa.nn.head import SpanHead, TwoStepHead
from spacy_tbsa.nn.pointer import MAX_LINK_LENGTH, SpanPointer, decode_links
from spacy_tbsa.nn.spans import SpanEncoder, Spans, create_span_grid

WIDTH, MAX_LENGTH = 6, 3
window_lengths = st.lists(st.integers(1, 7), min_size=1, max_size=3)
span_features = st.sampled_from([(True, True), (True, False), (False, True)])


def create_random_batch(lengths):
    torch.manual_seed(sum(lengths))
    states, lengths = torch.randn(len(lengths), max(lengths), WIDTH), torch.tensor(lengths)
    spans = Spans.from_grid(create_span_grid(lengths, states.shape[1], MAX_LENGTH))
    return states, lengths, spans


def iterate_spans(spans):
    return zip(spans.window.tolist(), spans.first.tolist(), spans.last.tolist(), strict=True)


def compute_literal_span(h, i, j, boundary, merged):
    return torch.cat([h[i], h[j]] * boundary + [sum(h[k] for k in range(i, j + 1))] * merged)


def compute_literal_context(h, i, j, s, weight, bias):
    length = len(h)
    distance = [0 if i <= t <= j else min(abs(t - i), abs(t - j)) for t in range(length)]
    e = [(1 - distance[t] / length) * h[t] for t in range(length)]
    a = torch.cat([torch.tanh(e_t @ weight @ s + bias) for e_t in e]).softmax(dim=0)
    return sum(a[t] * e[t] for t in range(length))


@given(window_lengths, span_features, st.booleans())
def test_the_papers_head_gives_the_papers_softmax(lengths, features, attention):
    states, lengths, spans = create_random_batch(lengths)
    encoder = SpanEncoder(boundary=features[0], merged=features[1])
    head = SpanHead(
        width=WIDTH, max_length=MAX_LENGTH, encoder=encoder, attention=attention, pointer=False
    )
    for parameter in head.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    is_target = head.detect_spans(states, lengths).sigmoid()
    polarity = head.classify_spans(states, lengths, spans).polarity.softmax(dim=1)
    for row, (window, i, j) in enumerate(iterate_spans(spans)):
        h = states[window, : lengths[window]]
        s = compute_literal_span(h, i, j, *features)
        if attention:
            layer = head.attention
            s = torch.cat(
                [s, compute_literal_context(h, i, j, s, layer.bilinear.weight, layer.bias)]
            )
        expected = (head.output.weight @ s + head.output.bias).softmax(dim=0)
        torch.testing.assert_close(is_target[window, i, j - i] * polarity[row], expected[:3])


@given(window_lengths, span_features)
def test_the_two_step_detector_is_a_network_on_the_span_features(lengths, features):
    states, lengths, spans = create_random_batch(lengths)
    encoder = SpanEncoder(boundary=features[0], merged=features[1])
    settings = {"max_length": MAX_LENGTH, "attention": True, "pointer": True}
    head = TwoStepHead(width=WIDTH, hidden_width=4, encoder=encoder, **settings)
    log_odds = head.detect_spans(states, lengths)
    for window, i, j in iterate_spans(spans):
        shares = head.projection(states[window]).chunk(encoder.parts, dim=1)
        hidden = shares[0][i] + shares[1][j] if encoder.boundary else 0
        hidden += shares[-1][i : j + 1].sum(dim=0) if encoder.merged else 0
        expected = head.detector((hidden + head.length_bias[j - i]).relu())
        torch.testing.assert_close(log_odds[window, i, j - i], expected[0])


@given(window_lengths)
def test_an_opinion_is_the_best_range_outside_its_span(lengths):
    states, lengths, spans = create_random_batch(lengths)
    pointer = SpanPointer(span_width=3 * WIDTH, width=WIDTH)
    scores = pointer(states, lengths, spans, SpanEncoder()(states, spans))
    for row, (window, i, j) in enumerate(iterate_spans(spans)):
        candidates = [
            (a, b)
            for a in range(lengths[window])
            for b in range(a, min(lengths[window], a + MAX_LINK_LENGTH))
            if b < i or a > j
        ]
        total = {(a, b): scores[row, 0, a + 1] + scores[row, 1, b + 1] for a, b in candidates}
        total[-1, -1] = scores[row, :, 0].sum()
        assert tuple(decode_links(scores)[row].tolist()) == max(total, key=total.get)


@given(window_lengths)
def test_padding_never_reaches_the_bilstm(lengths):
    states, lengths, _ = create_random_batch(lengths)
    layer = BiLSTMLayer(WIDTH, 4)
    outputs = layer(states, lengths)
    for window, length in enumerate(lengths):
        h = states[window, :length]
        expected = [layer.rightward(h)[0], layer.leftward(h.flip(0))[0].flip(0)]
        torch.testing.assert_close(outputs[window, :length], torch.cat(expected, dim=1))


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    outputs = Dropout(0.25)(torch.ones(100_001))
    assert (outputs == 0).float().mean() == pytest.approx(0.25, abs=0.01)
    assert outputs.mean() == pytest.approx(1, abs=0.01)
