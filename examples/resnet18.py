"""Classifies a photograph with a pretrained ResNet-18 whose every convolution is done by foveal.

    pip install . timm scikit-image
    python examples/resnet18.py [--device cuda [--half]] [photo.jpg]

The weights, timm/resnet18.a1_in1k, come from the Hugging Face hub. The default photograph is
scikit-image's cat, by Stefan van der Walt (CC0). The status is 1 if a logit is further than 1e-3
from PyTorch's own in float32, or with --half, which runs the network in float16, than 0.1.
"""

import argparse
import sys

import timm
import torch
from PIL import Image
from skimage import data

import foveal

MODEL = "resnet18.a1_in1k"
TOLERANCES = {torch.float32: 1e-3, torch.float16: 0.1}


class FovealConv(torch.nn.Module):  # type: ignore[misc]
    """Takes the place of a `torch.nn.Conv2d`, for inference."""

    def __init__(self, layer: torch.nn.Conv2d) -> None:
        super().__init__()
        self._conv = foveal.Conv(
            layer.weight,
            layer.bias,
            stride=layer.stride,
            padding=layer.padding,
            dilation=layer.dilation,
            groups=layer.groups,
            padding_mode=layer.padding_mode,
            layout="channels_last",
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        """The permutations are views, and PyTorch's other layers keep the channels last."""
        return self._conv(x.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


def replace_convolutions(model: torch.nn.Module) -> int:
    """Returns how many there were."""
    layers = {n: m for n, m in model.named_modules() if isinstance(m, torch.nn.Conv2d)}
    for name, layer in layers.items():
        model.set_submodule(name, FovealConv(layer))
    return len(layers)


def main() -> None:
    """Prints the likeliest classes, and the distance from PyTorch's logits."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photo", nargs="?")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--half", action="store_true")
    arguments = parser.parse_args()
    dtype = torch.float16 if arguments.half else torch.float32

    torch.backends.cudnn.allow_tf32 = False
    model = timm.create_model(MODEL, pretrained=True).eval().to(arguments.device)
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    photo = Image.open(arguments.photo) if arguments.photo else Image.fromarray(data.chelsea())
    x = prepare(photo.convert("RGB"))[None].to(arguments.device)
    with torch.no_grad():
        expected = model(x)[0]
        count = replace_convolutions(model.to(dtype))
        logits = model(x.to(dtype))[0].float()

    classes = timm.data.ImageNetInfo()
    for share, index in zip(*logits.softmax(0).topk(3), strict=True):
        print(f"{float(share):6.1%}  {classes.index_to_description(int(index))}")
    distance = float((logits - expected).abs().max())
    print(f"{count} convolutions by foveal; the logits are within {distance:.1e} of PyTorch's")
    sys.exit(0 if distance <= TOLERANCES[dtype] else 1)


if __name__ == "__main__":
    main()
