"""Where a network trains, and in which precision."""

import torch

from mirplug import InputError


def choose_device(name: str) -> torch.device:
    """Return the named device, refusing one that is absent. "auto" is CUDA if present."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        device = torch.device(name)
    except RuntimeError:
        raise InputError(f'"{name}" is no device. Use auto, cpu, cuda or cuda:N.') from None
    if device.type == "cpu":
        return device
    found = torch.accelerator.current_accelerator()
    count = torch.accelerator.device_count() if found and found.type == device.type else 0
    if (device.index or 0) >= count:
        raise InputError(
            f'The device "{name}" is absent: torch {torch.__version__} finds {count} of its kind. '
            "Use --device cpu, or install a build of torch for it."
        )
    return device


def fastest_precision(device: torch.device) -> torch.dtype:
    """Return bfloat16 where the hardware multiplies it natively. Emulated, it is far slower."""
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device) >= (8, 0)
    else:
        native = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32
