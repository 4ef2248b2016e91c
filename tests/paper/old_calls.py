"""Calls of old PyTorch that later releases refuse. It prints their results as JSON.

old_calls.json is its output under PyTorch 1.1.0, then under 1.7.1 with torchvision 0.8.2.
"""

import importlib.util
import os

import torch.utils.data


def numbers(*shape):
    count = torch.Size(shape).numel()
    return torch.arange(1.0, count + 1, dtype=torch.float64).pow(2).sin().reshape(shape)


def of_2019():
    words = torch.tensor([[4, 2, 0], [3, 0, 0]])
    mask = 1 - (words == 0)
    yield "inverted mask", mask
    yield "its uses", [mask.sum(), (~mask).sum(), (1 - mask).sum(), words[mask].sum()]
    yield "other differences", 1 - words
    best = numbers(3, 4).topk(2, 1)[1].t()
    matches = best.eq(torch.tensor([0, 3, 1]).view(1, -1).expand_as(best))
    yield "accuracy", matches[:2].view(-1)
    packed = torch.nn.utils.rnn.pack_padded_sequence(words, mask.sum(1), batch_first=True)
    yield "packed", packed.data
    yield "clamped", words.clone().clamp_(1, torch.tensor([4.0])[0] - 1)
    yield "next", iter(torch.utils.data.DataLoader([5, 6], batch_size=2)).next()
    saved = torch.nn.Upsample(scale_factor=2)
    vars(saved).pop("recompute_scale_factor", None)
    yield "saved Upsample", saved(numbers(1, 1, 2))


def of_fourier():
    yield "rfft", torch.rfft(numbers(2, 3, 4), 2)
    yield "rfft of both sides", numbers(2, 5).rfft(1, normalized=True, onesided=False)
    yield "irfft", torch.irfft(numbers(2, 3, 2), 1)
    yield "irfft to a size", torch.irfft(torch.rfft(numbers(3, 4), 2), 2, signal_sizes=(3, 4))
    both = torch.rfft(numbers(3, 4), 2, onesided=False)
    yield "irfft of both sides", torch.irfft(both, 2, True, onesided=False)
    yield "fft", torch.fft(numbers(2, 3, 2), 2)
    yield "ifft", torch.ifft(numbers(2, 3, 2).transpose(0, 1), 1, True)
    spectrogram = torch.stft(numbers(8), 4, hop_length=2)
    yield "stft", spectrogram
    yield "complex stft", torch.stft(numbers(8), 4, 4, return_complex=True).imag
    yield "istft", torch.istft(spectrogram, 4, hop_length=2)


def of_matrices():
    square, tall = numbers(3, 3), numbers(4, 2)
    yield "solve", torch.solve(numbers(3, 2), square).solution
    yield "solve's factors", numbers(3, 1).solve(square)[1]
    yield "solve for a batch", torch.solve(square, numbers(3, 3, 3))[0]
    yield "symeig", torch.symeig(square)[0]
    yield "symeig's vectors", square.symeig(True, upper=False).eigenvectors.abs()
    turning = square - square.t() + torch.eye(3)
    yield "eig", torch.eig(turning)[0]
    yield "eig's vectors", torch.eig(turning, eigenvectors=True)[1]
    yield "lstsq", torch.lstsq(numbers(4), tall)[0]
    yield "lstsq with many solutions", torch.lstsq(numbers(2, 1), tall.t())[0]
    yield "matrix_rank", torch.matrix_rank(tall @ tall.t())
    yield "qr", torch.qr(tall, some=False)[1]
    yield "cholesky", (square @ square.t()).cholesky(upper=True)


def of_training():
    from torch._six import container_abcs, inf, int_classes, string_classes
    from torch._utils import _accumulate
    from torch.autograd.gradcheck import zero_gradients
    from torch.nn.modules.linear import _LinearWithBias
    from torch.optim import lr_scheduler

    yield "six", [isinstance(b"", string_classes), issubclass(list, container_abcs.Iterable)]
    yield "six's numbers", [isinstance(1, int_classes), inf > 1e308, torch._six.PY3]
    yield "accumulate", list(_accumulate([1, 2, 3]))
    yield "mask of bytes", numbers(3).masked_fill(torch.tensor([0, 1, 0]).byte(), 7)
    saved = torch.nn.GELU()
    vars(saved).pop("approximate", None)
    yield "saved GELU", saved(numbers(2))
    layer = _LinearWithBias(2, 2)
    layer(torch.ones(2)).sum().backward()
    zero_gradients([layer.bias])
    yield "zero_gradients", layer.bias.grad

    class Halving(lr_scheduler._LRScheduler):
        def __init__(self, optimizer):
            super().__init__(optimizer, -1, False)

        def get_lr(self):
            return [each / 2 for each in self.base_lrs]

    class First(torch.utils.data.Sampler):
        def __init__(self, data):
            super().__init__(data)

        def __iter__(self):
            yield 0

    optimizer = torch.optim.SGD(layer.parameters(), 1)
    Halving(optimizer)
    plateau = lr_scheduler.ReduceLROnPlateau(optimizer, patience=0, verbose=False)
    plateau.step(1)
    plateau.step(2)
    yield "schedulers", optimizer.param_groups[0]["lr"]
    yield "sampler", list(First([5]))


def of_torchvision():
    from torchvision import transforms, utils
    from torchvision.models.utils import load_state_dict_from_url
    from torchvision.models.vgg import model_urls
    from torchvision.ops import _new_empty_tensor
    from torchvision.transforms.functional_tensor import rgb_to_grayscale

    image = numbers(3, 2, 2).abs().float()
    yield "gray", rgb_to_grayscale(image)
    yield "image size", transforms.functional._get_image_size(image[:, :1])
    yield "Scale", transforms.Scale(4)(image)[0]
    yield "grid", utils.make_grid(image, normalize=True, range=(-1, 1))
    yield "rotation", transforms.RandomRotation((90, 90), resample=False)(image)
    yield "affine", transforms.RandomAffine((90, 90), resample=0, fillcolor=0)(image)
    yield "empty", list(_new_empty_tensor(image, [0, 5]).shape)
    yield "model_urls", "/vgg16-397923af." in model_urls["vgg16"]
    yield "hub", load_state_dict_from_url is torch.hub.load_state_dict_from_url


def line(name, result):
    """Its shape, then its values."""
    values = torch.as_tensor(result).double()
    return f'"{name}": {[*values.shape, *(round(each, 6) for each in values.flatten().tolist())]}'


if __name__ == "__main__":
    groups = [of_fourier, of_matrices, of_training]
    groups += [of_torchvision] if importlib.util.find_spec("torchvision") else []
    groups += [of_2019] if os.environ.get("GPUREADY_WRITTEN_FOR") == "pytorch 1.1" else []
    groups = [of_2019] if torch.__version__ == "1.1.0" else groups
    print("{\n" + ",\n".join(line(*each) for group in groups for each in group()) + "\n}")
