"""Puts back the picture functions that scipy.misc had before 1.3: grey, RGB, RGBA and floats."""

import numpy

FILTERS = {"nearest": 0, "lanczos": 1, "bilinear": 2, "bicubic": 3, "cubic": 3}  # Pillow's numbers


def restore(misc, _written_for):
    for each in (imread, imresize, imsave):
        vars(misc).setdefault(each.__name__, each)


def imread(name, flatten=False, mode=None):
    from PIL import Image

    with Image.open(name) as picture:
        if not mode and picture.mode == "P":
            mode = "RGBA" if "transparency" in picture.info else "RGB"
        picture = picture.convert(mode) if mode else picture
        plain = "F" if flatten else "L" if picture.mode == "1" else picture.mode
        return numpy.array(picture.convert(plain))


def imsave(name, arr, format=None):
    _picture(numpy.asarray(arr), None).save(name, format)


def imresize(arr, size, interp="bilinear", mode=None):
    values = numpy.asarray(arr)
    if values.ndim == 3:  # the channels are the first axis of three, or else of four
        values = numpy.moveaxis(values, values.shape.index(3 if 3 in values.shape else 4), 2)
    picture = _picture(values, mode)
    if numpy.ndim(size):
        wanted = size[1], size[0]
    else:
        factor = size / 100 if isinstance(size, (int, numpy.integer)) else size
        wanted = tuple(int(side * factor) for side in picture.size)
    return numpy.array(picture.resize(wanted, FILTERS[interp]))


def _picture(values, mode):
    """Anything but bytes is stretched, so that its least value is 0 and its greatest 255."""
    from PIL import Image

    if mode == "F":
        values = values.astype(numpy.float32)
    elif values.dtype != numpy.uint8:
        stretched = (values - values.min()) * (255 / float(values.max() - values.min() or 1))
        values = (stretched.clip(0, 255) + 0.5).astype(numpy.uint8)
    picture = Image.fromarray(numpy.ascontiguousarray(values))
    if mode not in (None, picture.mode) or picture.mode == "LA":
        raise ValueError(f"An array of shape {values.shape} is no picture of mode {mode}.")
    return picture
