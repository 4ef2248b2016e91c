"""Puts back what PyTorch and torchvision have removed since a project was written.

Only what has an exact successor belongs here, and only what would otherwise raise: the authors'
release is an estimate, so no result may rest on it. It runs in the project's Python, right after
the import of either package.
"""

import argparse
import collections.abc
import functools
import inspect
import itertools
import math
import queue
import sys
from collections import namedtuple
from types import ModuleType

import torch

RESTORERS = {"torch": [], "torchvision": []}


def restore(package, written_for):
    """`written_for` is "pytorch 1.7", or names another framework that PyTorch only serves."""
    if not written_for:  # a TensorFlow project has none
        return
    framework, _space, written_for = written_for.partition(" ")
    written_for = written_for if framework == "pytorch" else torch.__version__
    for gone, is_for_any, restorer in RESTORERS[package.__name__]:
        if (is_for_any or _line(written_for) < gone) and gone <= _line(torch.__version__):
            try:
                restorer(package)
            except Exception as error:  # most projects never need it, so the import goes on
                sys.stderr.write(f"gpuready: {restorer.__name__} is not put back: {error!r}\n")


def _line(version):
    return tuple(int(each) for each in str(version).split(".")[:2])


def _gone_in(version, package="torch", is_for_any=False):
    """`version` is PyTorch's. What is for any project is imported by old libraries too."""
    return lambda restorer: RESTORERS[package].append((_line(version), is_for_any, restorer))


def _supply(module_name, **names):
    """Those that the module lacks. It is made if it is gone itself."""
    if module_name not in sys.modules:
        parent, _dot, last = module_name.rpartition(".")
        sys.modules[module_name] = ModuleType(module_name)
        setattr(sys.modules[parent], last, sys.modules[module_name])
    for name, value in names.items():
        vars(sys.modules[module_name]).setdefault(name, value)


def _define(function):
    """As torch.f(x) and x.f(), in place of the stubs that only raise."""
    setattr(torch, function.__name__, function)
    setattr(torch.Tensor, function.__name__, function)


def _scripted_as_builtin(*wrappers):
    """TorchScript then calls PyTorch's own, and does not try to compile these."""
    for each in wrappers:
        torch.jit._builtins._register_builtin(each, "aten::" + each.__name__)


def _rename(owner, name, **successors):
    """Keywords of a function. One whose successor is None is dropped."""
    function = getattr(owner, name)

    @functools.wraps(function)
    def renaming(*arguments, **options):
        options = {successors.get(key, key): value for key, value in options.items()}
        options.pop(None, None)
        return function(*arguments, **options)

    if not successors.keys() & inspect.signature(function).parameters.keys():
        setattr(owner, name, renaming)


@_gone_in("1.2")
def _inverted_masks(_torch):
    """Comparisons gave bytes, and `1 - mask` was the way to invert one."""
    subtract = torch.Tensor.__rsub__

    def __rsub__(self, other):
        is_inverse = self.dtype == torch.bool and isinstance(other, (int, float)) and other == 1
        return ~self if is_inverse else subtract(self, other)

    torch.Tensor.__rsub__ = __rsub__


@_gone_in("1.7")
def _contiguous_matches(_torch):
    """The accuracy() of PyTorch's ImageNet example, copied everywhere, takes a view of them."""
    compare = torch.Tensor.eq
    torch.Tensor.eq = lambda self, other: compare(self, other).contiguous()


@_gone_in("1.7")
def _lengths_on_the_card(_torch):
    """They were copied to the CPU unasked (pytorch#43227)."""
    pack = torch._VF._pack_padded_sequence

    def _pack_padded_sequence(input, lengths, batch_first):
        return pack(input, lengths.cpu(), batch_first)

    torch._VF._pack_padded_sequence = _pack_padded_sequence
    _scripted_as_builtin(_pack_padded_sequence)


@_gone_in("1.8")
def _fourier(_torch):
    def over(count, normalized):
        return {"dim": tuple(range(-count, 0)), "norm": "ortho" if normalized else None}

    def paired(values):
        return torch.view_as_complex(values.clone(memory_format=torch.contiguous_format))

    def fft(input, signal_ndim, normalized=False):
        return torch.view_as_real(torch.fft.fftn(paired(input), **over(signal_ndim, normalized)))

    def ifft(input, signal_ndim, normalized=False):
        return torch.view_as_real(torch.fft.ifftn(paired(input), **over(signal_ndim, normalized)))

    def rfft(input, signal_ndim, normalized=False, onesided=True):
        transform = torch.fft.rfftn if onesided else torch.fft.fftn
        return torch.view_as_real(transform(input, **over(signal_ndim, normalized)))

    def irfft(input, signal_ndim, normalized=False, onesided=True, signal_sizes=()):
        sizes = list(signal_sizes or input.shape[-signal_ndim - 1 : -1])
        if onesided and not signal_sizes:
            sizes[-1] = 2 * sizes[-1] - 1
        return torch.fft.irfftn(paired(input), sizes, **over(signal_ndim, normalized))

    for each in (ifft, rfft, irfft):
        _define(each)
    torch.Tensor.fft = fft
    torch.fft.__class__ = type("module", (ModuleType,), {"__call__": staticmethod(fft)})


@_gone_in("1.8", is_for_any=True)
def _six(_torch):
    _supply("torch._six", inf=math.inf, nan=math.nan, queue=queue, PY2=False, PY3=True)
    _supply("torch._six", string_classes=(str, bytes), int_classes=int)
    _supply("torch._six", container_abcs=collections.abc, PY37=sys.version_info >= (3, 7))


@_gone_in("1.9")
def _helpers(_torch):
    def zero_gradients(x):
        if isinstance(x, torch.Tensor):
            if x.grad is not None:
                x.grad.detach_().zero_()
        elif isinstance(x, collections.abc.Iterable):
            for each in x:
                zero_gradients(each)

    _supply("torch.autograd.gradcheck", zero_gradients=zero_gradients)
    linear = torch.nn.modules.linear
    _supply(linear.__name__, _LinearWithBias=linear.NonDynamicallyQuantizableLinear)


@_gone_in("1.11")
def _saved_upsample(_torch):
    """A model that was saved whole lacks the attributes that came later."""
    torch.nn.Upsample.recompute_scale_factor = None


@_gone_in("1.12")
def _saved_gelu(_torch):
    torch.nn.GELU.approximate = "none"


@_gone_in("1.12")
def _clamped_indices(_torch):
    """The loss of YOLOv5 and its forks bounds integers by a tensor that holds one float."""
    clamp = torch.Tensor.clamp_

    def clamp_(self, min=None, max=None):
        if not self.is_floating_point():
            min, max = (
                each.to(self.dtype) if torch.is_tensor(each) and not each.dim() else each
                for each in (min, max)
            )
        return clamp(self, min, max)

    torch.Tensor.clamp_ = clamp_


@_gone_in("1.12")
def _solve(_torch):
    result = namedtuple("solve", "solution LU")

    @_define
    def solve(input, A):
        input = input[(None,) * (A.dim() - input.dim())]  # or it may be taken for vectors
        return result(torch.linalg.solve(A, input), torch.linalg.lu_factor(A.detach())[0])


@_gone_in("1.13")
def _eig(_torch):
    result, fit = namedtuple("eig", "eigenvalues eigenvectors"), namedtuple("lstsq", "solution QR")

    @_define
    def eig(input, eigenvectors=False):
        values, vectors = torch.linalg.eig(input)
        # Of a conjugate pair, the first column has the real part and the second the imaginary.
        packed = torch.where(values.imag < 0, -vectors.imag, vectors.real)
        return result(torch.view_as_real(values), packed if eigenvectors else input.new_empty(0))

    @_define
    def lstsq(input, A):
        right, (rows, columns) = input.reshape(len(input), -1), A.shape
        if rows < columns:
            return fit(torch.linalg.pinv(A) @ right, torch.geqrf(A.t())[0].t())
        factors, scales = torch.geqrf(A)
        turned = torch.ormqr(factors, scales, right, transpose=True)
        solved = torch.linalg.solve_triangular(factors[:columns], turned[:columns], upper=True)
        return fit(torch.cat([solved, turned[columns:]]), factors)

    @_define
    def matrix_rank(input, tol=None, symmetric=False):
        return torch.linalg.matrix_rank(input, atol=tol, hermitian=symmetric)


@_gone_in("1.13")
def _next(_torch):
    torch.utils.data.dataloader._BaseDataLoaderIter.next = lambda self: next(self)


@_gone_in("2.0")
def _symeig(_torch):
    result = namedtuple("symeig", "eigenvalues eigenvectors")

    @_define
    def symeig(input, eigenvectors=False, upper=True):
        values, vectors = torch.linalg.eigh(input, "U" if upper else "L")
        return result(values, vectors if eigenvectors else input.new_empty(0))


@_gone_in("2.0")
def _real_spectrograms(_torch):
    forward, backward = torch._VF.stft, torch.istft

    def stft(input, *options):  # beneath torch.stft, which TorchScript compiles
        if options[6] is None:
            options = (*options[:6], input.is_complex(), *options[7:])
        return forward(input, *options)

    def istft(input, *arguments, **options):
        input = input if input.is_complex() else torch.view_as_complex(input.contiguous())
        return backward(input, *arguments, **options)

    torch._VF.stft, torch.istft = stft, istft
    _scripted_as_builtin(stft, istft)


@_gone_in("2.0")
def _local_rank(_torch):
    """torch.distributed.launch now spells its option with a hyphen."""
    new, old, parse = "--local-rank", "--local_rank", argparse.ArgumentParser.parse_known_args

    def parse_known_args(parser, *arguments, **options):
        actions = parser._option_string_actions
        if old in actions:
            actions.setdefault(new, actions[old])
        return parse(parser, *arguments, **options)

    if any(each.startswith(new + "=") for each in sys.argv):
        argparse.ArgumentParser.parse_known_args = parse_known_args


@_gone_in("2.1")
def _byte_masks(_torch):
    def accepting(fill):
        def filled(self, mask, value):
            return fill(self, mask.bool() if mask.dtype == torch.uint8 else mask, value)

        return functools.wraps(fill)(filled)

    torch.Tensor.masked_fill = accepting(torch.Tensor.masked_fill)
    torch.Tensor.masked_fill_ = accepting(torch.Tensor.masked_fill_)


@_gone_in("2.3")
def _accumulate(_torch):
    _supply("torch._utils", _accumulate=itertools.accumulate)


@_gone_in("2.7")
def _verbose(_torch):
    """Schedulers take it again, and stay silent."""
    base = torch.optim.lr_scheduler.LRScheduler
    start = base.__init__

    def for_subclasses(self, optimizer, last_epoch=-1, verbose=False):
        start(self, optimizer, last_epoch)

    base.__init__, base.verbose = for_subclasses, False
    for each in base.__subclasses__():
        _rename(each, "__init__", verbose=None)


@_gone_in("2.10")
def _sampler(_torch):
    torch.utils.data.Sampler.__init__ = lambda self, data_source=None: None


@_gone_in("2.14")
def _factors(_torch):
    @_define
    def qr(input, some=True):
        return torch.linalg.qr(input, "reduced" if some else "complete")

    @_define
    def cholesky(input, upper=False):
        return torch.linalg.cholesky(input, upper=upper)


@_gone_in("1.9", "torchvision", is_for_any=True)
def _for_empty_tensors(_vision):
    """DETR and its forks take "0.10" for 0.1, and import these for a much older torchvision."""

    def _output_size(dim, input, size, scale_factor):
        if size is not None:
            return size
        factors = scale_factor if isinstance(scale_factor, (list, tuple)) else [scale_factor] * dim
        return [math.floor(input.size(at + 2) * each) for at, each in enumerate(factors)]

    class _NewEmptyTensorOp:
        apply = staticmethod(torch.Tensor.new_empty)

    _supply("torchvision.ops", _new_empty_tensor=torch.Tensor.new_empty)
    _supply("torchvision.ops.misc", _output_size=_output_size, _NewEmptyTensorOp=_NewEmptyTensorOp)


@_gone_in("1.10", "torchvision", is_for_any=True)
def _model_utils(_vision):
    _supply("torchvision.models.utils", load_state_dict_from_url=torch.hub.load_state_dict_from_url)


@_gone_in("1.10", "torchvision")
def _image_size(vision):
    new = vision.transforms.functional
    _supply(new.__name__, _get_image_size=new.get_image_size)


@_gone_in("1.11", "torchvision")
def _scale(vision):
    new = vision.transforms
    for name in (new.__name__, new.transforms.__name__):
        _supply(name, Scale=new.Resize, RandomSizedCrop=new.RandomResizedCrop)


@_gone_in("1.13", "torchvision")
def _resample(vision):
    _rename(vision.transforms.RandomAffine, "__init__", resample="interpolation", fillcolor="fill")
    _rename(vision.transforms.RandomRotation, "__init__", resample="interpolation")
    _rename(vision.utils, "make_grid", range="value_range")


@_gone_in("2.0", "torchvision")
def _model_urls(vision):
    for name in vision.models.list_models(vision.models):
        home = vision.models.get_model_builder(name).__module__
        _supply(home, model_urls={}, load_state_dict_from_url=torch.hub.load_state_dict_from_url)
        first = getattr(vision.models.get_model_weights(name), "IMAGENET1K_V1", None)
        if first:
            key = name + "_google" if name == "inception_v3" else name
            sys.modules[home].model_urls[key] = first.url


@_gone_in("2.2", "torchvision", is_for_any=True)
def _functional_tensor(vision):
    vision.transforms.functional_tensor = vision.transforms._functional_tensor
    sys.modules["torchvision.transforms.functional_tensor"] = vision.transforms._functional_tensor
