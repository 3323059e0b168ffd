import pytest
import spacy
import torch
from hypothesis import settings
from support import create_examples

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def state_directory(tmp_path_factory):
    """Keeps the record of written outputs out of the user's home directory."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(scope="session", params=["default", "fast"])
def bundled(request):
    """A pipeline with each bundled model. Tests must not change it."""
    nlp = spacy.blank("en")
    nlp.add_pipe("span_tbsa", config={"weights": request.param})
    return nlp


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    from transformers import BertConfig, BertModel, BertTokenizer

    directory = tmp_path_factory.mktemp("bert")
    words = {t.lower_ for example in create_examples(spacy.blank("en")) for t in example.x}
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "##s", *sorted(words)]
    BertTokenizer(vocab={word: i for i, word in enumerate(vocabulary)}).save_pretrained(directory)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    torch.manual_seed(0)
    config = BertConfig(vocab_size=len(vocabulary), num_hidden_layers=2, **sizes)
    # Without a pooler, as roberta-base is, so that loading it draws random weights.
    BertModel(config, add_pooling_layer=False).save_pretrained(directory)
    return str(directory)
