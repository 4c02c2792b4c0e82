"""Half precision where the processor has instructions for it. Elsewhere it is many times slower."""

import torch


def mixed_precision() -> torch.autocast:
    return torch.autocast("cpu", enabled=bool(torch.cpu.get_capabilities().get("avx512_bf16")))
