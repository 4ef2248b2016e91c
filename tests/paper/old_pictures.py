"""Calls of scipy.misc. old_pictures.txt is its output under SciPy 1.2.3."""

import io

import numpy
from PIL import Image
from scipy import misc


def saved(values, palette=False):
    file = io.BytesIO()
    misc.imsave(file, values, "png")
    if palette:
        picture, file = Image.open(file).convert("P", dither=0), io.BytesIO()
        picture.save(file, "png")
    return io.BytesIO(file.getvalue())


colour = numpy.sin(numpy.arange(12.0) ** 2).reshape(2, 2, 3)
grey = colour[0]
for result in (
    misc.imread(saved(grey)),
    misc.imread(saved(numpy.ones((1, 2)))),
    misc.imread(saved(numpy.array([[3, 9]], "uint8"))),
    misc.imread(saved(colour), mode="L"),
    misc.imread(saved(colour), flatten=True),
    misc.imread(saved(colour, palette=True)),
    misc.imresize(grey, (1, 4)),
    misc.imresize(grey, 150, "nearest"),
    misc.imresize(grey, 0.7, "bicubic", mode="F"),
    misc.imresize(colour.transpose(2, 0, 1), [1, 2]),
):
    print(result.dtype, result.astype(float).round(3).tolist())
