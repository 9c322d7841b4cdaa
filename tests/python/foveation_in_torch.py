"""docs/foveation.md in float64, for autograd. An image is [C, H, W]."""

import math

import torch
from torch.nn import functional


def lookup(plane, p, q):
    grid = torch.stack(torch.broadcast_tensors(p, q), -1)[None] * 2 - 1
    return functional.grid_sample(plane[None], grid, padding_mode="border", align_corners=False)[0]


def centres(side):
    return torch.arange(side, dtype=torch.float64) + 0.5


def pyramid(image, count, kind):
    taps = torch.tensor([1, 4, 6, 4, 1], dtype=torch.float64) / 16
    levels = [image]
    while len(levels) < count:
        height, width = (max(side // 2, 1) for side in levels[-1].shape[1:])
        padded = functional.pad(levels[-1][:, None], [2] * 4, "replicate")
        blurred = functional.conv2d(padded, taps.outer(taps)[None, None], stride=2)
        levels.append(blurred[:, 0, :height, :width])
    for level in range(count - 1 if kind == "laplacian" else 0):
        p, q = (centres(side) / side for side in levels[level].shape[:0:-1])
        levels[level] = levels[level] - lookup(levels[level + 1], p, q[:, None])
    return levels


def value(planes, kind, level, p, q):
    return sum(
        lookup(one, p, q) for one in planes[level : None if kind == "laplacian" else level + 1]
    )


def warp(v, half, sigma, radius):
    """The offset and the scale."""
    ratio = radius / sigma / math.sqrt(2)
    t = 1 / (1 + 0.3275911 * ratio)
    alphas = [0.254829592, -0.284496736, 1.421413741, -1.453152027, 1.061405429]
    erf = 1 - sum(alpha * t ** (i + 1) for i, alpha in enumerate(alphas)) * torch.exp(-(ratio**2))
    mass = erf.clamp(max=0.999)
    z = mass * (v / half).abs().clamp(min=1e-30)  # The root of 0 has no gradient.
    log = torch.log1p(-z * z)
    n, t = -log / 0.147, 2 / (0.147 * math.pi) + log / 2
    e = v.sign() * (n / (t + (t * t + n).sqrt())).sqrt()
    return sigma * math.sqrt(2) * e, sigma * math.sqrt(math.pi / 2) * mass * (e * e).exp() / half


def warped(planes, kind, gaze, size):
    sigma, radius, tau = gaze[2:].clamp(min=1e-3)
    height, width = planes[0].shape[1:]
    half, count = max(*size, 2) / 2, len(planes)
    b, a = (centres(side) - side / 2 for side in size)

    def sample(right, down):
        dx, sx = warp(a + right, half, sigma, radius)
        dy, sy = warp(b[:, None] + down, half, sigma, radius)
        scale = torch.maximum(sx, sy) / 1.25
        distance = (dx * dx + dy * dy).clamp(min=1e-30).sqrt() / sigma
        detail = torch.maximum(distance, scale).clamp(min=1).log2().clamp(max=count - 1)
        levels = torch.arange(count)[:, None, None]
        logs = -((levels - detail) ** 2) / (2 * tau**2)
        weights = logs.where((levels - detail.floor()).abs() <= 3, -math.inf).softmax(0)
        p, q = (gaze[0] + dx) / width, (gaze[1] + dy) / height
        return sum(w * value(planes, kind, i, p, q) for i, w in enumerate(weights)), scale

    centre, scale = sample(0, 0)
    shifts = [-3 / 8, -1 / 8, 1 / 8, 3 / 8]
    return centre.where(scale <= 1, sum(sample(i, j)[0] for i in shifts for j in shifts) / 16)


def patched(planes, kind, gaze, size):
    height, width = planes[0].shape[1:]
    depth = (len(planes) - 1) * (gaze[3].clamp(min=1e-6) / min(height, width)).clamp(max=1)
    b, a = (centres(side) - side / 2 for side in size)
    total = 0
    for level, plane in enumerate(planes):
        p, q = gaze[0] / width + a / plane.shape[2], gaze[1] / height + b[:, None] / plane.shape[1]
        share = (1 - (depth - level).abs()).clamp(min=0)
        total = total + share * value(planes, kind, level, p, q)
    return total
