"""Dropout that is cheap on a CPU, where PyTorch's takes a tenth of a training step."""

import torch
from torch import Tensor, nn


class Dropout(nn.Dropout):
    """Takes eight mask values from each random draw, so the rate is rounded to 1/256."""

    def forward(self, input: Tensor) -> Tensor:
        if not input.is_cpu:
            return super().forward(input)
        dropped = min(round(self.p * 256), 255)
        if not (self.training and dropped):
            return input
        draws = torch.empty(input.numel() // 8 + 1, dtype=torch.int64, device=input.device)
        noise = draws.random_(-(2**63), None).view(torch.uint8)[: input.numel()]
        return input * (noise >= dropped).view(input.shape) * (256 / (256 - dropped))
