"""Masked-language training on reviews, before a teacher learns from labels."""

import random
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import torch
from transformers import AutoModelForMaskedLM, AutoTokenizer, get_linear_schedule_with_warmup

from spacy_tbsa.model.normalization import create_view

SEQUENCE_LENGTH = 64
MASKED_COUNT = 13  # a fifth
LEARN_RATE = 6e-5


def train_masked_language(
    name: str, texts: Sequence[str], output_directory: Path, *, batch_size: int, device: str
) -> None:
    """Train the model `name` for one pass over `texts`, and save it in `output_directory`."""
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForMaskedLM.from_pretrained(name).float().to(device).train()
    [prediction_head] = [child for child in model.children() if child is not model.base_model]
    views = [f" {create_view(text)}" for text in random.Random(0).sample(texts, len(texts))]
    ids = torch.tensor([*chain.from_iterable(tokenizer(views)["input_ids"])], device=device)
    sequences = ids[: len(ids) // SEQUENCE_LENGTH * SEQUENCE_LENGTH].view(-1, SEQUENCE_LENGTH)
    batches = sequences.split(batch_size)
    optimizer = torch.optim.AdamW(model.parameters(), LEARN_RATE, betas=(0.9, 0.98), fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, len(batches) // 10, len(batches))
    for step, batch in enumerate(batches):
        positions = torch.rand(batch.shape, device=device).argsort(dim=1)[:, :MASKED_COUNT]
        # The last masked position keeps its word, so that the model learns on real words too.
        inputs = batch.scatter(1, positions[:, :-1], tokenizer.mask_token_id)
        with torch.autocast(batch.device.type, torch.bfloat16, enabled=batch.is_cuda):
            states = model.base_model(inputs).last_hidden_state
            logits = prediction_head(states.take_along_dim(positions[:, :, None], dim=1))
            loss = torch.nn.functional.cross_entropy(
                logits.flatten(0, 1), batch.gather(1, positions).flatten()
            )
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        if step % 100 == 0:
            print(f"step {step} of {len(batches)}: loss {loss.item():.2f}", flush=True)
    model.save_pretrained(output_directory)
    tokenizer.save_pretrained(output_directory)
