# PyTorch's own build for Windows, which on PyPI is for the CPU, with what it imports at once.
python3 -m pip install -q --target "$1" --platform win_amd64 --python-version 3.11 --only-binary :all: \
    --no-compile --no-deps --upgrade torch==2.14.1 typing_extensions sympy mpmath filelock networkx
