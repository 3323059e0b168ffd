"""The training loop of fine-tuning."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle, islice, pairwise

from spacy.language import Language
from spacy.training import Example
from spacy.util import fix_random_seed
from thinc.api import warmup_linear

from ..corpus.docs import create_doc
from ..corpus.records import Record
from ..errors import TbsaError
from ..model.optimizer import build_optimizer
from ..pipelines import find_component
from .augmentation import swap_targets
from .general_text import create_replay_records
from .recipe import Recipe
from .weights import assign_weights, copy_weights


class Trainer:
    """Runs `recipe` on `nlp` any number of times, each time from the weights that it has now.

    `records` are all that any run will be trained on.
    """

    def __init__(self, nlp: Language, records: Sequence[Record], recipe: Recipe) -> None:
        self.nlp = nlp
        self.recipe = recipe
        self._component = find_component(nlp)
        self._frozen_names = _find_frozen_names(nlp, self._component.name)
        self._components = [pipe for name, pipe in nlp.pipeline if name not in self._frozen_names]
        self._component.initialize(lambda: [*map(self._create_example, records)])
        self._replay_records = create_replay_records(nlp, records) if recipe.replay_ratio else []
        self._start_weights = copy_weights(self._components)
        self._is_at_start = True

    def train(self, records: Sequence[Record], seed: int, on_step: Callable[[], object]) -> None:
        """Train on `records` with `seed`. `on_step` is called after each step."""
        self.restore_weights()
        self._is_at_start = False
        recipe, generator = self.recipe, random.Random(seed)
        fix_random_seed(seed)
        step_count = math.prod(recipe.compute_schedule(len(records)))
        weight_count = sum(weight.numel() for weight in self._start_weights)
        optimizer = build_optimizer(
            warmup_linear(recipe.learn_rate, int(recipe.warmup_share * step_count), step_count),
            transformer_factor=recipe.compute_transformer_factor(weight_count),
            layer_decay=recipe.layer_decay,
        )
        for batch in self._generate_batches(records, generator):
            examples = [*map(self._create_example, batch)]
            self.nlp.update(
                examples, drop=float(recipe.dropout), sgd=optimizer, exclude=self._frozen_names
            )
            optimizer.step_schedules()
            on_step()

    def restore_weights(self) -> None:
        """Give the pipeline its starting weights."""
        if not self._is_at_start:
            assign_weights(self._components, self._start_weights)
        self._is_at_start = True

    def _generate_batches(
        self, records: Sequence[Record], generator: random.Random
    ) -> Iterator[list[Record]]:
        recipe = self.recipe
        epoch_count, batch_count = recipe.compute_schedule(len(records))
        replay = cycle(generator.sample(self._replay_records, len(self._replay_records)))
        target_words = [r.text[t.start : t.end] for r in records for t in r.targets]
        for _ in range(epoch_count):
            epoch = [
                swap_targets(record, target_words, generator)
                if generator.random() < recipe.swap_share
                else record
                for record in records
            ]
            epoch += islice(replay, round(recipe.replay_ratio * len(records)))
            # Texts of similar length need little padding. The noise varies the batches.
            epoch.sort(key=lambda record: len(record.text) * generator.uniform(0.85, 1.15))
            bounds = [len(epoch) * index // batch_count for index in range(batch_count + 1)]
            batches = [epoch[start:end] for start, end in pairwise(bounds)]
            yield from generator.sample(batches, batch_count)

    def _create_example(self, record: Record) -> Example:
        # The model learns on the tokens that it will see in use, and not on a source's own.
        reference = create_doc(self.nlp, replace(record, words=None), key=self._component.key)
        return Example(self.nlp.make_doc(record.text), reference)


def _find_frozen_names(nlp: Language, name: str) -> list[str]:
    """All components but `name` and any encoder that it listens to."""
    frozen_names = []
    for other_name, component in nlp.pipeline:
        listeners = getattr(component, "listening_components", [])
        if name in listeners and len(listeners) > 1:
            raise TbsaError(
                f"{listeners} share '{other_name}', so tuning one would harm the rest. "
                "Train them together with `spacy train`."
            )
        if other_name != name and name not in listeners:
            frozen_names.append(other_name)
    return frozen_names
